profkit_add_library(instruction SOURCES arm.c arm32_effects.c arm64.c thumb.c x86.c
                    LIBRARIES profkit::base)
