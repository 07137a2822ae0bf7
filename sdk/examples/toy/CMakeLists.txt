cmake_minimum_required(VERSION 3.16)
project(toy LANGUAGES C)

find_package(profkit REQUIRED)
profkit_plugin(toy toy.c)

# profkit knows a runtime by a dynamic symbol, and a program has none unless it exports them.
add_executable(toy-interpreter interpreter.c)
set_target_properties(toy-interpreter PROPERTIES ENABLE_EXPORTS ON)
