# Each file uses only those that are listed before it. libcurl is opened when it is needed.
profkit_add_library(fleet SOURCES curl.c url.c rows.c server.c schema.c labels.c choice.c sums.c
                                  stacks.c
                    LIBRARIES profkit::base profkit::dynamic)
target_include_directories(profkit-fleet SYSTEM PUBLIC "$<BUILD_INTERFACE:${libcurl_INCLUDE_DIRS}>")
