# Turns the docs' code into sources of the tests.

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

# The README's are run.
set(examples ${CMAKE_CURRENT_BINARY_DIR}/texelink-tests.embedded)
blocks_of(README.md cpp blocks)
file(CONFIGURE OUTPUT ${examples}/readme.inc CONTENT "@block_0@" @ONLY)
blocks_of(README.md cuda blocks)
file(CONFIGURE OUTPUT ${examples}/tonemap.cu CONTENT "@block_0@" @ONLY)

# These are compiled. A whole program is built and run by scripts/test-package.
set(functions "#include \"docs/surroundings.hpp\"\nnamespace texelink::examples {\n")
foreach(page api integration library screenshots troubleshooting)
    blocks_of(docs/${page}.md cpp blocks)
    foreach(block IN LISTS blocks)
        if(NOT "${${block}}" MATCHES "int main")
            string(APPEND functions "void ${page}_${block}() {\n${${block}}}\n")
        endif()
    endforeach()
endforeach()
file(CONFIGURE OUTPUT ${examples}/examples.cpp CONTENT "@functions@}\n" @ONLY)
add_library(texelink-examples OBJECT ${examples}/examples.cpp)
target_include_directories(texelink-examples PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(texelink-examples PRIVATE texelink::io texelink::render)
target_compile_options(texelink-examples PRIVATE -O0 -Wno-shadow -Wno-unused-variable -Wno-unused-but-set-variable)
