cmake_minimum_required(VERSION 3.22)
project(pmu-acme C)

find_package(profkit REQUIRED)
profkit_plugin(pmu-acme pmu-acme.c)
