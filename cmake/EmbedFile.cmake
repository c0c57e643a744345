# Script mode: writes INPUT into the header OUTPUT as VARIABLE. KIND spv is a list of words; any other is text.

file(READ ${INPUT} contents)
if(KIND STREQUAL "spv")
    set(definition "constexpr std::uint32_t ${VARIABLE}[] = {\n${contents}};")
else()
    string(LENGTH "${contents}" length)
    set(definition "constexpr std::string_view ${VARIABLE}{R\"embedded(${contents})embedded\", ${length}};")
endif()
file(WRITE ${OUTPUT} "#pragma once\n\n#include <cstdint>\n#include <string_view>\n\ninline ${definition}\n")
