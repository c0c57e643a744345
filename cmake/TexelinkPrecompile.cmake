# Parsing these is about half of the cost of most files. None is the project's own, so an edit never rebuilds them.
function(precompile_headers target)
    target_precompile_headers(${target} PRIVATE
        <algorithm> <array> <atomic> <chrono> <cmath> <condition_variable> <deque> <filesystem> <functional> <map>
        <memory> <mutex> <optional> <set> <span> <string> <thread> <variant> <vector>
        <fmt/format.h> <fmt/ranges.h> <vulkan/vulkan_core.h> ${ARGN})
endfunction()

# compile_apart(OPTIONS SOURCE...): with options of their own, which the precompiled header would not fit.
function(compile_apart options)
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS "${options}" SKIP_PRECOMPILE_HEADERS ON)
endfunction()
