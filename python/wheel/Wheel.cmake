# The Python module, from the libraries in `library_build`, and what is installed with it.

option(TEXELINK_WHEEL_PORTABLE "Make a wheel for other machines, which knows no path on this one" OFF)
include(${library_build}/libraries-for-wheel.cmake)

# pip puts the build's requirements in a new folder each time. With copies, a second build compiles only what changed.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
function(copy_package name folder)
    execute_process(
        COMMAND ${Python_EXECUTABLE} -c "import importlib.util as u; print(u.find_spec('${name}').submodule_search_locations[0])"
        OUTPUT_VARIABLE package OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    execute_process(COMMAND ${CMAKE_COMMAND} -E copy_directory_if_different ${package}/${folder} ${PROJECT_BINARY_DIR}/${name}
        COMMAND_ERROR_IS_FATAL ANY)
endfunction()
copy_package(nanobind .)
copy_package(tvm_ffi include)
set(nanobind_DIR ${PROJECT_BINARY_DIR}/nanobind/cmake CACHE PATH "" FORCE)
set(DLPACK_FOLDER ${PROJECT_BINARY_DIR}/tvm_ffi CACHE PATH "" FORCE)
# The assertions in Python's headers and in nanobind would hold their paths.
add_compile_definitions(NDEBUG)
add_subdirectory(python)

# The linker takes this in place of the library's own. NVRTC is found by its name, since the package has loaded it.
# A wheel for this machine still offers the pinned lavapipe, so it works where no Vulkan driver is installed.
set(built_with ${PROJECT_SOURCE_DIR}/engine/src/base/built_with.cpp)
add_library(texelink_built_with OBJECT ${built_with})
target_include_directories(texelink_built_with PRIVATE engine/src)
target_compile_definitions(texelink_built_with PRIVATE
    TEXELINK_NVRTC_PATH="libnvrtc.so.13"
    TEXELINK_TOOL_PREFIX="$<$<NOT:$<BOOL:${TEXELINK_WHEEL_PORTABLE}>>:${TEXELINK_TOOL_PREFIX}>")
target_link_libraries(texelink_python PRIVATE texelink_built_with)

install(FILES python/pytest_texelink.py DESTINATION .)
if(NOT TEXELINK_TOOL_PREFIX)
    # It links the system's own libraries.
    install(TARGETS texelink_python DESTINATION texelink)
    return()
endif()

set(scripts ${CMAKE_CURRENT_LIST_DIR})
set(package "\${CMAKE_INSTALL_PREFIX}/texelink")
find_program(patchelf patchelf REQUIRED NO_CACHE NO_CMAKE_PATH)
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND [[${Python_EXECUTABLE}]] [[${scripts}/carry.py]]
    [[$<TARGET_FILE:texelink_python>]] \"${package}\" --tools [[${TEXELINK_TOOL_PREFIX}]] --patchelf [[${patchelf}]]
    $<$<BOOL:${TEXELINK_WHEEL_PORTABLE}>:--portable>)")
