# Outside cli/, each file uses only those that are listed before it.
add_library(core STATIC
    support/cleanup.c support/log.c support/mapped_files.c
    config/document.c config/value.c config/settings.c config/yaml_print.c config/yaml_read.c
    plugin/plugin.c plugin/loader.c
    model/tree.c model/profile.c model/modules.c model/selection.c
    model/stacks.c model/edges.c model/tasks.c model/timeline.c model/samples.c
    report/names.c report/stack_set.c report/rewrite.c report/view.c
    report/filter.c report/counters.c report/report.c
    pipeline/target.c pipeline/plan.c pipeline/staged_file.c pipeline/output.c pipeline/order.c
    pipeline/conveyor.c pipeline/records.c pipeline/blame.c pipeline/replay.c pipeline/deferred.c
    pipeline/stream.c pipeline/processing.c pipeline/apply.c pipeline/intake.c pipeline/analysis.c
    pipeline/export.c pipeline/instance.c
    live/signals.c live/attach.c live/launch.c live/control.c live/machine.c
    live/session.c
    run/run.c
    cli/cachemiss.c cli/compose.c cli/control.c cli/dispatch.c cli/editing.c cli/flags.c cli/help.c
    cli/inputs.c cli/invocation.c cli/observing.c cli/pipelines.c cli/plugin_command.c
    cli/plugins.c cli/reading.c cli/top.c)
target_include_directories(core PUBLIC .)
target_link_libraries(core PUBLIC profkit::base profkit::client ${CMAKE_DL_LIBS} m)
profkit_use_packages(core PUBLIC yaml-0.1)
file(RELATIVE_PATH plugins_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/profkit)
target_compile_definitions(core PUBLIC
    PROFKIT_VERSION="${PROJECT_VERSION}"
    PLUGINS_FROM_BIN="${plugins_from_bin}"
    PLUGINS_AS_INSTALLED="${CMAKE_INSTALL_FULL_LIBDIR}/profkit")
# Square roots become one instruction, so an optimised executable does not load libm.
target_compile_options(core PRIVATE -fno-math-errno)
# A sample passes through many small files, and inlining across them saves a twentieth of a report.
set(inline_across_files $<$<AND:$<C_COMPILER_ID:GNU>,$<CONFIG:Release,RelWithDebInfo>>:-flto=auto>)
target_compile_options(core PRIVATE ${inline_across_files})
target_link_options(core INTERFACE ${inline_across_files})

add_executable(profkit cli/main.c)
target_link_libraries(profkit PRIVATE core)
target_link_options(profkit PRIVATE LINKER:--as-needed)
set_target_properties(profkit PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})
install(TARGETS profkit)
