set(page ${CMAKE_CURRENT_BINARY_DIR}/page.html)
file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS page/*)
add_custom_command(
    OUTPUT ${page}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/page -DOUTPUT=${page}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/Bundle.cmake
    DEPENDS Bundle.cmake ${page_sources}
    COMMENT "Bundling the HTML report's page")
set_source_files_properties(page.c PROPERTIES
    OBJECT_DEPENDS ${page} COMPILE_DEFINITIONS "PAGE_FILE=\"${page}\"")

profkit_add_plugin(
    SOURCES html.c bins.c causes.c facts.c labels.c latencies.c lines.c listings.c page.c
            payload.c selection.c sources.c timeline.c totals.c tracks.c tree.c fold.c wakers.c
            ${page}
    LIBRARIES profkit::export profkit::listing resolv
    PACKAGES libcjson zlib)
