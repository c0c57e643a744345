# Functions that compile kernels and shaders at build time and embed the results in a target.

# Makes the header NAME.KIND.hpp, which defines NAME_KIND from the contents of the files that follow.
function(_texelink_embed target name kind)
    list(JOIN ARGN "|" input)
    set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/EmbedFile.cmake)
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}.embedded)
    set(header ${folder}/${name}.${kind}.hpp)
    string(MAKE_C_IDENTIFIER ${name}_${kind} variable)
    add_custom_command(
        OUTPUT ${header}
        COMMAND ${CMAKE_COMMAND} -DINPUT=${input} -DOUTPUT=${header} -DVARIABLE=${variable} -DKIND=${kind} -P ${script}
        DEPENDS ${ARGN} ${script}
        COMMENT "Embedding ${name}.${kind}"
        VERBATIM)
    target_sources(${target} PRIVATE ${header})
    target_include_directories(${target} SYSTEM PRIVATE ${folder})
endfunction()

# texelink_add_kernels(TARGET blur.cu ...): `#include "blur.ptx.hpp"` then gives the std::string_view blur_ptx, built
# for compute_75. With ARCHITECTURES 89 100a ..., it is an array that also has those variants.
# INCLUDE_DIRECTORIES, DEFINITIONS and OPTIONS go to nvcc.
function(texelink_add_kernels target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "ARCHITECTURES;INCLUDE_DIRECTORIES;DEFINITIONS;OPTIONS")
    cmake_path(GET CMAKE_CURRENT_FUNCTION_LIST_DIR PARENT_PATH root)
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}.embedded)
    file(MAKE_DIRECTORY ${folder})
    list(TRANSFORM arg_DEFINITIONS PREPEND -D)
    set(includes -I${root}/cuda)
    foreach(include IN LISTS arg_INCLUDE_DIRECTORIES)
        cmake_path(ABSOLUTE_PATH include)
        list(APPEND includes -I${include})
    endforeach()
    set(architectures 75 ${arg_ARCHITECTURES})
    list(REMOVE_DUPLICATES architectures)
    foreach(source IN LISTS arg_UNPARSED_ARGUMENTS)
        cmake_path(ABSOLUTE_PATH source)
        cmake_path(GET source STEM name)
        set(variants "")
        foreach(architecture IN LISTS architectures)
            set(ptx ${folder}/${name}.${architecture}.ptx)
            add_custom_command(
                OUTPUT ${ptx}
                COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -ccbin ${CMAKE_CXX_COMPILER} -std=c++17 -ptx
                        -arch=compute_${architecture} -lineinfo ${includes} ${arg_DEFINITIONS} ${arg_OPTIONS}
                        -MD -MF ${ptx}.d -o ${ptx} ${source}
                        $<$<BOOL:${TEXELINK_WARNINGS_AS_ERRORS}>:-Werror=all-warnings>
                DEPENDS ${source}
                DEPFILE ${ptx}.d
                COMMENT "Compiling kernel ${name}.cu for compute_${architecture}"
                VERBATIM COMMAND_EXPAND_LISTS)
            list(APPEND variants ${ptx})
        endforeach()
        _texelink_embed(${target} ${name} ptx ${variants})
        set_property(GLOBAL APPEND PROPERTY TEXELINK_PTX_FILES ${variants})
    endforeach()
endfunction()

# texelink_add_shaders(TARGET sky.frag ...): `#include "sky.frag.spv.hpp"` then gives the array of words sky_frag_spv.
# For variants of one source, DEFINE NAME=VALUE sets a macro and SUFFIX TEXT follows the file's stem.
function(texelink_add_shaders target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "DEFINE;SUFFIX" "")
    cmake_path(GET CMAKE_CURRENT_FUNCTION_LIST_DIR PARENT_PATH root)
    list(TRANSFORM arg_DEFINE PREPEND -D)
    foreach(source IN LISTS arg_UNPARSED_ARGUMENTS)
        cmake_path(ABSOLUTE_PATH source)
        cmake_path(GET source STEM stem)
        cmake_path(GET source EXTENSION extension)
        set(name ${stem}${arg_SUFFIX}${extension})
        set(words ${CMAKE_CURRENT_BINARY_DIR}/${target}.embedded/${name}.words)
        file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${target}.embedded)
        add_custom_command(
            OUTPUT ${words}
            COMMAND ${Vulkan_GLSLC_EXECUTABLE} -O -Werror --target-env=vulkan1.2 -mfmt=num -MD -MF ${words}.d
                    -I${root}/shaders ${arg_DEFINE} -o ${words} ${source}
            DEPENDS ${source}
            DEPFILE ${words}.d
            COMMENT "Compiling shader ${name}"
            VERBATIM)
        _texelink_embed(${target} ${name} spv ${words})
    endforeach()
endfunction()
