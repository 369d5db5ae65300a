# Compiles GLSL and WGSL with shaderd. Needs CMake 3.21.
#
#   shaderd_add_shaders(<name>
#       SOURCES <file>...
#       [EMBED]                         C headers (a.frag.h) in place of modules (a.frag.spv)
#       [BASE_DIRECTORY <folder>]       outputs keep their paths below it; default: the current source folder
#       [OUTPUT_DIRECTORY <folder>]     default: <name> in the current binary folder
#       [INCLUDE_DIRECTORIES <folder>...]
#       [DEFINES <NAME[=VALUE]>...]
#       [FLAGS <flag>...])              for `shaderctl compile`, may hold generator expressions
#
# Each variant that shaderd.toml declares is built, unless --variant or a define picks one.
# <name> becomes an interface library. A target that links it is built after the shaders, and with
# EMBED finds their headers. Its property SHADERD_OUTPUTS lists the files.

include_guard(GLOBAL)
cmake_policy(VERSION 3.21)

find_program(SHADERCTL_EXECUTABLE shaderctl DOC "shaderd's command-line client" REQUIRED)

# Sets <result> to a list of JSON objects, one for each variant. It is empty where the flags pick one variant, or
# where shaderctl refuses, which the build then reports.
function(_shaderd_variants result source relative flags)
    set(${result} "" PARENT_SCOPE)
    if(flags MATCHES "--variant")
        return()
    endif()
    string(GENEX_STRIP "${flags}" flags)
    execute_process(COMMAND "${SHADERCTL_EXECUTABLE}" variants "${source}" --json --as "${relative}" ${flags}
        WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" RESULT_VARIABLE status OUTPUT_VARIABLE lines ERROR_QUIET)
    if(status EQUAL 0)
        string(STRIP "${lines}" lines)
        string(REPLACE "\n" ";" lines "${lines}")
        set(${result} "${lines}" PARENT_SCOPE)
    endif()
endfunction()

# An edit to the nearest shaderd.toml can change the list of outputs.
function(_shaderd_follow_project_file path)
    cmake_path(GET path PARENT_PATH folder)
    if(EXISTS "${folder}/shaderd.toml")
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${folder}/shaderd.toml")
    elseif(NOT folder STREQUAL path)
        _shaderd_follow_project_file("${folder}")
    endif()
endfunction()

# Adds the command for <file> below <folder>, and appends its path to the caller's `outputs`.
function(_shaderd_compile source folder file flags)
    cmake_path(APPEND folder "${file}" OUTPUT_VARIABLE output)
    cmake_path(REMOVE_EXTENSION file LAST_ONLY OUTPUT_VARIABLE stem)
    # The output's own name may leave no room for another extension.
    string(SHA1 hash "${file}")
    cmake_path(REPLACE_FILENAME output "${hash}.d" OUTPUT_VARIABLE depfile)
    # Ninja makes the folder itself, and starting CMake takes longer than a cache hit.
    set(make_folder "")
    if(NOT CMAKE_GENERATOR MATCHES "Ninja")
        cmake_path(GET output PARENT_PATH parent)
        set(make_folder COMMAND "${CMAKE_COMMAND}" -E make_directory "${parent}")
    endif()
    add_custom_command(
        OUTPUT "${output}"
        ${make_folder}
        COMMAND "${SHADERCTL_EXECUTABLE}" compile "${source}" -o "${output}" --depfile "${depfile}"
                --embed-as "${stem}" "${flags}"
        DEPENDS "${source}" "${SHADERCTL_EXECUTABLE}"
        DEPFILE "${depfile}"
        COMMENT "Compiling shader ${stem}"
        COMMAND_EXPAND_LISTS
        VERBATIM)
    list(APPEND outputs "${output}")
    set(outputs "${outputs}" PARENT_SCOPE)
endfunction()

function(shaderd_add_shaders name)
    cmake_parse_arguments(PARSE_ARGV 1 arg
        "EMBED" "BASE_DIRECTORY;OUTPUT_DIRECTORY" "SOURCES;INCLUDE_DIRECTORIES;DEFINES;FLAGS")
    if(DEFINED arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "shaderd_add_shaders(${name}): unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
    endif()
    if(NOT DEFINED arg_SOURCES)
        message(FATAL_ERROR "shaderd_add_shaders(${name}): name the shaders after SOURCES")
    endif()

    if(arg_FLAGS MATCHES "(^|;)--emit")
        message(FATAL_ERROR "shaderd_add_shaders(${name}): FLAGS cannot hold --emit; use EMBED, or `shaderctl build`")
    endif()

    if(NOT DEFINED arg_OUTPUT_DIRECTORY)
        set(arg_OUTPUT_DIRECTORY "${name}")
        get_property(has_several_configs GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
        if(has_several_configs)
            string(APPEND arg_OUTPUT_DIRECTORY "/$<CONFIG>")
        endif()
    endif()
    cmake_path(ABSOLUTE_PATH arg_OUTPUT_DIRECTORY BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)
    set(base "${CMAKE_CURRENT_SOURCE_DIR}")
    cmake_path(APPEND base "${arg_BASE_DIRECTORY}")
    cmake_path(NORMAL_PATH base)

    if(arg_EMBED)
        set(flags --emit c)
        set(extension h)
    else()
        set(flags --emit spirv)
        set(extension spv)
    endif()
    foreach(folder IN LISTS arg_INCLUDE_DIRECTORIES)
        cmake_path(ABSOLUTE_PATH folder NORMALIZE)
        list(APPEND flags "-I${folder}")
    endforeach()
    foreach(definition IN LISTS arg_DEFINES)
        list(APPEND flags "-D${definition}")
    endforeach()
    list(APPEND flags ${arg_FLAGS})

    set(outputs "")
    foreach(source IN LISTS arg_SOURCES)
        cmake_path(ABSOLUTE_PATH source NORMALIZE)
        cmake_path(RELATIVE_PATH source BASE_DIRECTORY "${base}" OUTPUT_VARIABLE relative)
        if(relative MATCHES "^\\.\\./")
            message(FATAL_ERROR "shaderd_add_shaders(${name}): ${source} is not below ${base}; set BASE_DIRECTORY")
        endif()
        _shaderd_variants(variants "${source}" "${relative}" "${flags}")
        if(NOT variants)
            _shaderd_compile("${source}" "${arg_OUTPUT_DIRECTORY}" "${relative}.${extension}" "${flags}")
        endif()
        foreach(json IN LISTS variants)
            string(JSON variant GET "${json}" variant)
            string(JSON file GET "${json}" outputs 0)
            set(own_flags "${flags}")
            if(NOT variant STREQUAL "")
                list(APPEND own_flags "--variant=${variant}")
            endif()
            _shaderd_compile("${source}" "${arg_OUTPUT_DIRECTORY}" "${file}" "${own_flags}")
        endforeach()
        _shaderd_follow_project_file("${source}")
    endforeach()

    add_library(${name} INTERFACE ${outputs})
    set_property(TARGET ${name} PROPERTY SHADERD_OUTPUTS "${outputs}")
    if(arg_EMBED)
        target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${arg_OUTPUT_DIRECTORY}>")
    endif()
endfunction()
