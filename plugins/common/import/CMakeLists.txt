profkit_add_library(import SOURCES amounts.c collector.c emit.c import.c input.c json.c
                    LIBRARIES profkit::base PACKAGES libcjson zlib)
