cmake_minimum_required(VERSION 3.22)
project(pmu-software C)

find_package(profkit REQUIRED)
profkit_plugin(pmu-software pmu-software.c)
