profkit_add_library(pattern SOURCES pattern.c LIBRARIES profkit::base)
