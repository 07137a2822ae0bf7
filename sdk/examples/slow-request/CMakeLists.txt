cmake_minimum_required(VERSION 3.16)
project(slow-request LANGUAGES C)

find_package(profkit REQUIRED)
add_executable(slow-request slow-request.c)
target_link_libraries(slow-request PRIVATE profkit::client)
