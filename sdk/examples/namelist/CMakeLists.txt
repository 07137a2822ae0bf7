cmake_minimum_required(VERSION 3.16)
project(namelist LANGUAGES C)

find_package(profkit REQUIRED)
profkit_plugin(namelist namelist.c)
