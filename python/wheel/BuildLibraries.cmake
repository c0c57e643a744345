# Before project(): builds the libraries as the scripts do, in `library_build`, and adopts the tools that built them.

execute_process(COMMAND bash ${CMAKE_CURRENT_LIST_DIR}/build-libraries
    OUTPUT_VARIABLE library_build OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failed)
if(failed)
    message(FATAL_ERROR "texelink's libraries could not be built; the lines above that start with 'texelink:' say why")
endif()

set(adopted CMAKE_CXX_COMPILER CMAKE_CXX_FLAGS_RELEASE CMAKE_PREFIX_PATH CUDAToolkit_ROOT TEXELINK_TOOL_PREFIX)
load_cache(${library_build} READ_WITH_PREFIX library_ ${adopted} CUDAToolkit_BIN_DIR)
foreach(variable IN LISTS adopted)
    set(${variable} "${library_${variable}}" CACHE STRING "" FORCE)
endforeach()
set(ENV{PATH} "$ENV{PATH}:${library_CUDAToolkit_BIN_DIR}")
