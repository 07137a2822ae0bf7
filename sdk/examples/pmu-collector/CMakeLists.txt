cmake_minimum_required(VERSION 3.22)
project(acme-loads C)

find_package(profkit REQUIRED)
profkit_plugin(acme-loads acme-loads.c)
target_link_libraries(acme-loads PRIVATE profkit::perf_event)
