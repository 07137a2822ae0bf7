profkit_add_library(export SOURCES events.c frame_texts.c json.c ratio.c replay.c tracks.c
                    LIBRARIES profkit::base PACKAGES libcjson)
