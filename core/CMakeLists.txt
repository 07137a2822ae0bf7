# Each folder uses only those that are listed before it.
add_library(core STATIC
    support/log.c support/signals.c
    config/document.c config/settings.c config/value.c config/yaml_print.c config/yaml_read.c
    plugin/loader.c plugin/plugin.c
    model/edges.c model/modules.c model/offcpu.c model/profile.c model/selection.c model/space.c
    model/stacks.c model/tasks.c model/timeline.c model/tree.c
    report/calls.c report/counters.c report/diff.c report/filter.c report/grouping.c report/items.c
    report/names.c report/report.c report/stable_name.c report/tally.c report/view.c
    pipeline/blame.c pipeline/control.c pipeline/conveyor.c pipeline/export.c pipeline/instance.c
    pipeline/intake.c pipeline/launch.c pipeline/live.c pipeline/machine.c pipeline/order.c
    pipeline/output.c pipeline/plan.c pipeline/proc.c pipeline/records.c pipeline/run.c
    pipeline/stream.c pipeline/target.c
    daemon/round.c daemon/schedule.c daemon/spool.c daemon/upload.c
    cli/advice.c cli/cachemiss.c cli/compose.c cli/control.c cli/daemon.c
    cli/editing.c cli/flags.c cli/help.c cli/invocation.c
    cli/observing.c cli/pipelines.c cli/plugins.c cli/reading.c)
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
