# Script mode: writes INPUT into the header OUTPUT as VARIABLE. KIND spv is a list of words; any other is text.
# Several inputs, with | between them, make an array of texts.

string(REPLACE "|" ";" inputs "${INPUT}")
set(values "")
foreach(input IN LISTS inputs)
    file(READ ${input} contents)
    string(LENGTH "${contents}" length)
    string(APPEND values "{R\"embedded(${contents})embedded\", ${length}},\n")
endforeach()
list(LENGTH inputs count)
if(KIND STREQUAL "spv")
    set(definition "constexpr std::uint32_t ${VARIABLE}[] = {\n${contents}};")
elseif(count EQUAL 1)
    set(definition "constexpr std::string_view ${VARIABLE}{R\"embedded(${contents})embedded\", ${length}};")
else()
    set(definition "constexpr std::string_view ${VARIABLE}[] = {\n${values}};")
endif()
file(WRITE ${OUTPUT} "#pragma once\n\n#include <cstdint>\n#include <string_view>\n\ninline ${definition}\n")
