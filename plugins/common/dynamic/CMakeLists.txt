profkit_add_library(dynamic SOURCES library.c LIBRARIES profkit::base ${CMAKE_DL_LIBS})
