cmake_minimum_required(VERSION 3.21)
project(sky C)

include(../Shaderd.cmake)

# Modules to load at run time, in modules/ below the build folder.
shaderd_add_shaders(modules
    SOURCES ../../shaders/sky.vert ../../shaders/sky.frag
    BASE_DIRECTORY ../../shaders
    INCLUDE_DIRECTORIES ../../shaders/include
    FLAGS "$<$<CONFIG:Debug>:-g>" "$<$<CONFIG:Release>:-O>")

# A header to compile into the program.
shaderd_add_shaders(embedded EMBED
    SOURCES ../../shaders/sky.frag
    BASE_DIRECTORY ../../shaders
    INCLUDE_DIRECTORIES ../../shaders/include)

add_executable(sky ../../main.c)
target_link_libraries(sky PRIVATE embedded)
