# Functions that compile kernels and shaders at build time and embed the results in a target.

# Makes the header NAME.KIND.hpp, which defines NAME_KIND from the contents of INPUT.
function(_texelink_embed target name kind input)
    set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/EmbedFile.cmake)
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}.embedded)
    set(header ${folder}/${name}.${kind}.hpp)
    string(MAKE_C_IDENTIFIER ${name}_${kind} variable)
    add_custom_command(
        OUTPUT ${header}
        COMMAND ${CMAKE_COMMAND} -DINPUT=${input} -DOUTPUT=${header} -DVARIABLE=${variable} -DKIND=${kind} -P ${script}
        DEPENDS ${input} ${script}
        COMMENT "Embedding ${name}.${kind}"
        VERBATIM)
    target_sources(${target} PRIVATE ${header})
    target_include_directories(${target} SYSTEM PRIVATE ${folder})
endfunction()

# texelink_add_kernels(TARGET blur.cu ...): `#include "blur.ptx.hpp"` then gives the std::string_view blur_ptx.
function(texelink_add_kernels target)
    cmake_path(GET CMAKE_CURRENT_FUNCTION_LIST_DIR PARENT_PATH root)
    foreach(source IN LISTS ARGN)
        cmake_path(ABSOLUTE_PATH source)
        cmake_path(GET source STEM name)
        set(ptx ${CMAKE_CURRENT_BINARY_DIR}/${target}.embedded/${name}.ptx)
        file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${target}.embedded)
        add_custom_command(
            OUTPUT ${ptx}
            COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -ccbin ${CMAKE_CXX_COMPILER} -std=c++17 -ptx -arch=compute_75
                    -lineinfo -I${root}/cuda -MD -MF ${ptx}.d -o ${ptx} ${source}
                    $<$<BOOL:${TEXELINK_WARNINGS_AS_ERRORS}>:-Werror=all-warnings>
            DEPENDS ${source}
            DEPFILE ${ptx}.d
            COMMENT "Compiling kernel ${name}.cu"
            VERBATIM COMMAND_EXPAND_LISTS)
        _texelink_embed(${target} ${name} ptx ${ptx})
        set_property(GLOBAL APPEND PROPERTY TEXELINK_PTX_FILES ${ptx})
    endforeach()
endfunction()

# texelink_add_shaders(TARGET sky.frag ...): `#include "sky.frag.spv.hpp"` then gives the array of words sky_frag_spv.
# For variants of one source, DEFINE NAME=VALUE sets a macro and SUFFIX TEXT follows the file's stem.
function(texelink_add_shaders target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "DEFINE;SUFFIX" "")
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
                    ${arg_DEFINE} -o ${words} ${source}
            DEPENDS ${source}
            DEPFILE ${words}.d
            COMMENT "Compiling shader ${name}"
            VERBATIM)
        _texelink_embed(${target} ${name} spv ${words})
    endforeach()
endfunction()
