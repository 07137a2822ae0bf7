cmake_minimum_required(VERSION 3.16)
project(csv LANGUAGES C)

find_package(profkit REQUIRED)
profkit_plugin(csv csv.c)
