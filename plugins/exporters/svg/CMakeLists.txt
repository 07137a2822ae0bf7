set(script ${CMAKE_CURRENT_SOURCE_DIR}/page/zoom.js)
set_source_files_properties(picture.c PROPERTIES
    OBJECT_DEPENDS ${script} COMPILE_DEFINITIONS "SCRIPT_FILE=\"${script}\"")
profkit_add_plugin(SOURCES boxes.c picture.c svg.c LIBRARIES profkit::export m)
