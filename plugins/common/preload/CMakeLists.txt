profkit_add_library(preload SOURCES path.c LIBRARIES profkit::base ${CMAKE_DL_LIBS})
