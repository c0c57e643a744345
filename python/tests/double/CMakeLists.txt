# The stand-in for NVIDIA's driver, as a library that the tests load with ctypes.

set(double ${PROJECT_SOURCE_DIR}/tests/double)
add_library(texelink_python_double MODULE
    ${double}/arrays.cpp
    ${double}/driver.cpp
    ${double}/exports.cpp
    ${double}/pitched.cpp
    ${double}/streams.cpp
    entries.cpp)
find_package(hwy REQUIRED)
target_compile_options(texelink_python_double PRIVATE -O0)
target_include_directories(texelink_python_double PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/engine/src)
target_include_directories(texelink_python_double SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(texelink_python_double PRIVATE texelink_system hwy::hwy)
target_link_options(texelink_python_double PRIVATE LINKER:--exclude-libs,ALL)
precompile_headers(texelink_python_double)
