profkit_add_unit_test(blocks LIBRARIES profkit::runtime ${CMAKE_DL_LIBS})

# One library for each way in which code finds its thread-local variables.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    set(indexed -mtls-dialect=trad)
elseif(CMAKE_C_COMPILER_ID STREQUAL GNU)
    set(described -mtls-dialect=gnu2)
endif()
set(fixed -ftls-model=initial-exec)
foreach(model indexed described fixed)
    add_library(unit-thread_locals-${model} SHARED library.c)
    target_compile_options(unit-thread_locals-${model} PRIVATE ${${model}} -DNAME=${model})
    target_link_libraries(unit-thread_locals-blocks PRIVATE unit-thread_locals-${model})
    target_link_options(unit-thread_locals-${model} PRIVATE LINKER:--no-as-needed)
    # clang-tidy does not know these options.
    set_target_properties(unit-thread_locals-${model} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endforeach()
