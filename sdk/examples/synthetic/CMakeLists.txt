cmake_minimum_required(VERSION 3.16)
project(synthetic LANGUAGES C)

find_package(profkit REQUIRED)
profkit_plugin(synthetic synthetic.c)
