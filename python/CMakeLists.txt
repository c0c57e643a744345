# texelink._native, the compiled part of the Python package.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind 2.12 CONFIG REQUIRED)
find_path(DLPACK_FOLDER dlpack/dlpack.h REQUIRED)
# That folder may hold other versions of our libraries' headers, so the compiler is shown this one alone.
configure_file(${DLPACK_FOLDER}/dlpack/dlpack.h include/dlpack/dlpack.h COPYONLY)

nanobind_add_module(texelink_python NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS
    src/array.cpp
    src/exchange.cpp
    src/gpu.cpp
    src/host.cpp
    src/host_pool.cpp
    src/image.cpp
    src/kernel.cpp
    src/module.cpp
    src/parameter.cpp
    src/scenes.cpp
    src/session.cpp
    src/windows.cpp)
texelink_add_kernels(texelink_python src/strided.cu)
target_include_directories(texelink_python PRIVATE ../engine/src ../tools)
set_target_properties(texelink_python PROPERTIES OUTPUT_NAME _native)
target_compile_definitions(texelink_python PRIVATE TEXELINK_VERSION="${PROJECT_VERSION}")
target_include_directories(texelink_python SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(texelink_python PRIVATE texelink::scene texelink::inspector fmt::fmt)
target_link_options(texelink_python PRIVATE LINKER:--exclude-libs,ALL)
precompile_headers(texelink_python <nanobind/nanobind.h> <nanobind/stl/optional.h> <nanobind/stl/shared_ptr.h>
    <nanobind/stl/string.h> <nanobind/stl/vector.h>)
target_compile_options(nanobind-static PRIVATE -w)

if(NOT TEXELINK_WHEEL)
    add_subdirectory(tests/double)
endif()
