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

# Looks where the project does, and only then among the tools that an installed texelink was built with.
macro(_texelink_find package)
    find_package(${package} QUIET)
    get_property(_texelink_tools GLOBAL PROPERTY TEXELINK_TOOL_PREFIX)
    if(NOT ${package}_FOUND AND _texelink_tools)
        list(APPEND CMAKE_PREFIX_PATH ${_texelink_tools} ${_texelink_tools}/targets/x86_64-linux)
        find_package(${package} QUIET)
    endif()
endmacro()

# The nvcc command for a target's sources, with the target's include folders and definitions.
function(_texelink_nvcc result target)
    if(NOT CUDAToolkit_FOUND)
        _texelink_find(CUDAToolkit)
    endif()
    if(NOT CUDAToolkit_FOUND)
        message(FATAL_ERROR "texelink_add_kernels needs the CUDA toolkit's nvcc; set CUDAToolkit_ROOT")
    endif()
    get_property(headers GLOBAL PROPERTY TEXELINK_CUDA_HEADERS)
    set(command ${CUDAToolkit_NVCC_EXECUTABLE} -ccbin ${CMAKE_CXX_COMPILER} -I${headers})
    # nvcc only warns of a call to a host function, and leaves the call out. So constexpr functions, such as glm's and
    # the standard library's, are compiled for the device too, and any other such call is an error.
    list(APPEND command --expt-relaxed-constexpr -Werror=cross-execution-space-call)
    if(NOT "-G" IN_LIST arg_OPTIONS)
        list(APPEND command -lineinfo)
    endif()
    if(NOT arg_OPTIONS MATCHES "(^|;)--?std")
        list(APPEND command -std=c++20)
    endif()
    foreach(include IN LISTS arg_INCLUDE_DIRECTORIES)
        cmake_path(ABSOLUTE_PATH include)
        list(APPEND command -I${include})
    endforeach()
    # The compiler's own folders must keep their place in its search.
    set(usual ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES} /usr/include)
    list(TRANSFORM usual REPLACE "[][+.*?^$]" "\\\\\\0")
    list(JOIN usual "|" usual)
    set(includes "$<FILTER:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,EXCLUDE,^(${usual})?$>")
    set(definitions "$<FILTER:$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>,INCLUDE,.>")
    list(TRANSFORM arg_DEFINITIONS PREPEND -D)
    set(${result} ${command}
        "$<$<BOOL:${includes}>:-I$<JOIN:${includes},$<SEMICOLON>-I>>"
        "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},$<SEMICOLON>-D>>"
        ${arg_DEFINITIONS} ${arg_OPTIONS} $<$<BOOL:${TEXELINK_WARNINGS_AS_ERRORS}>:-Werror=all-warnings> PARENT_SCOPE)
endfunction()

# texelink_add_kernels(TARGET blur.cu ...): `#include "blur.ptx.hpp"` then gives the std::string_view blur_ptx, built
# for compute_75. With ARCHITECTURES 89 100a ..., it is an array that also has those variants. nvcc gets the target's
# include folders and definitions, and INCLUDE_DIRECTORIES, DEFINITIONS and OPTIONS. SUFFIX TEXT follows the stem.
# A file's host code is left out, unless LINK_HOST_CODE also links it, with CUDA's runtime, for its <<<>>> launches.
function(texelink_add_kernels target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "LINK_HOST_CODE" "SUFFIX" "ARCHITECTURES;INCLUDE_DIRECTORIES;DEFINITIONS;OPTIONS")
    _texelink_nvcc(nvcc ${target})
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}.embedded)
    file(MAKE_DIRECTORY ${folder})
    set(architectures 75 ${arg_ARCHITECTURES})
    list(REMOVE_DUPLICATES architectures)
    list(TRANSFORM architectures REPLACE "(.+)" "-gencode=arch=compute_\\1,code=compute_\\1" OUTPUT_VARIABLE generate)
    foreach(source IN LISTS arg_UNPARSED_ARGUMENTS)
        cmake_path(ABSOLUTE_PATH source)
        cmake_path(GET source STEM LAST_ONLY name)
        string(APPEND name "${arg_SUFFIX}")
        get_property(taken TARGET ${target} PROPERTY TEXELINK_KERNEL_NAMES)
        if(name IN_LIST taken)
            message(FATAL_ERROR "${target} already has kernels called ${name}; give ${source} a SUFFIX")
        endif()
        set_property(TARGET ${target} APPEND PROPERTY TEXELINK_KERNEL_NAMES ${name})
        set(variants "")
        foreach(architecture IN LISTS architectures)
            set(ptx ${folder}/${name}.${architecture}.ptx)
            add_custom_command(
                OUTPUT ${ptx}
                COMMAND ${nvcc} -ptx -arch=compute_${architecture} -MD -MF ${ptx}.d -o ${ptx} ${source}
                DEPENDS ${source}
                DEPFILE ${ptx}.d
                COMMENT "Compiling kernel ${name}.cu for compute_${architecture}"
                VERBATIM COMMAND_EXPAND_LISTS)
            list(APPEND variants ${ptx})
        endforeach()
        _texelink_embed(${target} ${name} ptx ${variants})
        set_property(GLOBAL APPEND PROPERTY TEXELINK_PTX_FILES ${variants})
        if(arg_LINK_HOST_CODE)
            set(object ${folder}/${name}.o)
            add_custom_command(
                OUTPUT ${object}
                COMMAND ${nvcc} -c ${generate} -Xcompiler -fPIC -MD -MF ${object}.d -o ${object} ${source}
                DEPENDS ${source}
                DEPFILE ${object}.d
                COMMENT "Compiling the host code of ${name}.cu"
                VERBATIM COMMAND_EXPAND_LISTS)
            target_sources(${target} PRIVATE ${object})
            set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES CUDA::cudart_static)
        endif()
    endforeach()
endfunction()

# texelink_add_shaders(TARGET sky.frag ...): `#include "sky.frag.spv.hpp"` then gives the array of words sky_frag_spv.
# For variants of one source, DEFINE NAME=VALUE sets a macro and SUFFIX TEXT follows the file's stem.
function(texelink_add_shaders target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "DEFINE;SUFFIX" "")
    get_property(headers GLOBAL PROPERTY TEXELINK_SHADER_HEADERS)
    get_property(tools GLOBAL PROPERTY TEXELINK_TOOL_PREFIX)
    find_program(Vulkan_GLSLC_EXECUTABLE glslc PATHS ${tools} PATH_SUFFIXES bin REQUIRED)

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
                    -I${headers} ${arg_DEFINE} -o ${words} ${source}
            DEPENDS ${source}
            DEPFILE ${words}.d
            COMMENT "Compiling shader ${name}"
            VERBATIM)
        _texelink_embed(${target} ${name} spv ${words})
    endforeach()
endfunction()
