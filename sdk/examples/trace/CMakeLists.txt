cmake_minimum_required(VERSION 3.16)
project(trace LANGUAGES C)

find_package(profkit REQUIRED)
profkit_plugin(trace trace.c)
# Optional: the SDK's static helpers, here for making names safe to print.
target_link_libraries(trace PRIVATE profkit::base)
