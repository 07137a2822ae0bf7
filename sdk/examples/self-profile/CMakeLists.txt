cmake_minimum_required(VERSION 3.16)
project(self-profile LANGUAGES C)

find_package(profkit REQUIRED)
add_executable(self-profile self-profile.c)
target_link_libraries(self-profile PRIVATE profkit::client)
