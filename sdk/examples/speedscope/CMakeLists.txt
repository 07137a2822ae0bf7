cmake_minimum_required(VERSION 3.16)
project(speedscope LANGUAGES CXX)

find_package(profkit REQUIRED)
profkit_plugin(speedscope speedscope.cpp)
target_compile_features(speedscope PRIVATE cxx_std_17)
