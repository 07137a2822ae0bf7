cmake_minimum_required(VERSION 3.16)
project(redact LANGUAGES C)

find_package(profkit REQUIRED)
profkit_plugin(redact redact.c)
