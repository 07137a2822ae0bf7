cmake_minimum_required(VERSION 3.16)
project(calltree LANGUAGES C)

find_package(profkit REQUIRED)
profkit_plugin(calltree calltree.c)
