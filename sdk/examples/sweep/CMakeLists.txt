cmake_minimum_required(VERSION 3.16)
project(sweep LANGUAGES C)

find_package(profkit REQUIRED)
profkit_plugin(sweep sweep.c)
