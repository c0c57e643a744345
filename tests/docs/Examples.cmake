# Turns the docs' code into sources of the tests. The tutorial's is compared with the samples, in manual_test.cpp.

set(examples ${CMAKE_CURRENT_BINARY_DIR}/examples)

# Sets `result` to the names of variables, each of which holds one fenced block of that language.
function(blocks_of page language result)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${page})
    file(READ ${PROJECT_SOURCE_DIR}/${page} rest)
    set(names "")
    while(rest MATCHES "```${language}\n([^`]*)```(.*)")
        list(LENGTH names count)
        list(APPEND names block_${count})
        set(block_${count} "${CMAKE_MATCH_1}" PARENT_SCOPE)
        set(rest "${CMAKE_MATCH_2}")
    endwhile()
    set(${result} ${names} PARENT_SCOPE)
endfunction()

# Writes one block, counted from 0 among those of its language, to a file in the folder of examples.
function(save_block page language number file)
    blocks_of(${page} ${language} blocks)
    file(CONFIGURE OUTPUT ${examples}/${file} CONTENT "@block_${number}@" @ONLY)
endfunction()

# The README's program is run.
save_block(README.md glsl 0 sky.frag)
save_block(README.md cuda 0 tonemap.cu)
save_block(README.md cpp 0 readme.cpp)
add_executable(texelink-readme ${examples}/readme.cpp)
target_link_libraries(texelink-readme PRIVATE texelink::io texelink::render)
target_compile_options(texelink-readme PRIVATE -O0)
texelink_add_shaders(texelink-readme ${examples}/sky.frag)
texelink_add_kernels(texelink-readme ${examples}/tonemap.cu)

# So is the first example of the renderer's page.
save_block(docs/renderer.md glsl 0 mesh.vert)
save_block(docs/renderer.md glsl 1 mesh.frag)
save_block(docs/renderer.md cpp 0 draw_a_mesh.inc)

# These are compiled. A whole program is built and run by scripts/test-package.
set(functions "#include \"docs/surroundings.hpp\"\nnamespace texelink::examples {\n")
foreach(page captures cuda-code files gltf in-queue integration library live narrow-formats renderer scenes screenshots tensors troubleshooting wrapping)
    blocks_of(docs/${page}.md cpp blocks)
    foreach(block IN LISTS blocks)
        if(NOT "${${block}}" MATCHES "int main")
            string(MAKE_C_IDENTIFIER ${page}_${block} name)
            string(APPEND functions "void ${name}() {\n${${block}}}\n")
        endif()
    endforeach()
endforeach()
file(CONFIGURE OUTPUT ${examples}/examples.cpp CONTENT "@functions@}\n" @ONLY)
add_library(texelink-examples OBJECT ${examples}/examples.cpp)
target_include_directories(texelink-examples PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(texelink-examples PRIVATE texelink::scene)
target_compile_options(texelink-examples PRIVATE -O0 -Wno-shadow -Wno-unused-variable -Wno-unused-but-set-variable)

# Adds manual_test.cpp to a program of tests, with all that it runs.
function(add_manual_tests target)
    target_sources(${target} PRIVATE docs/manual_test.cpp)
    set_source_files_properties(docs/manual_test.cpp PROPERTIES INCLUDE_DIRECTORIES ${examples})
    texelink_add_shaders(${target} ${examples}/mesh.vert ${examples}/mesh.frag)
    add_dependencies(${target} swirl triangle texelink-readme)
endfunction()
