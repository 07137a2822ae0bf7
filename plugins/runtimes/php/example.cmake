cmake_minimum_required(VERSION 3.16)
project(php LANGUAGES C)

find_package(profkit REQUIRED)
profkit_plugin(php layout.c names.c php.c)
target_link_libraries(php PRIVATE profkit::base)
