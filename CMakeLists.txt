cmake_minimum_required(VERSION 3.25)
project(texelink VERSION 0.1.0 LANGUAGES CXX)

option(TEXELINK_BUILD_PROGRAM "Build the texelink program" ${PROJECT_IS_TOP_LEVEL})
option(TEXELINK_BUILD_TESTS "Build the tests, which need the program" ${PROJECT_IS_TOP_LEVEL})
option(TEXELINK_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(PROJECT_IS_TOP_LEVEL)
    set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()

find_package(CUDAToolkit 12.8 REQUIRED)
find_package(Threads REQUIRED)
find_package(Vulkan 1.3 REQUIRED COMPONENTS glslc)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(glfw3 3.3 REQUIRED)
find_package(glm REQUIRED)
find_package(OpenEXR 3 REQUIRED)
find_package(PNG REQUIRED)

include(cmake/TexelinkEmbed.cmake)

# Nothing may be fused: the cpu executor's results, and the tests' expected ones, are exact.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-missing-field-initializers
                    $<$<BOOL:${TEXELINK_WARNINGS_AS_ERRORS}>:-Werror>)

add_subdirectory(engine)
if(TEXELINK_BUILD_PROGRAM)
    add_subdirectory(samples)
endif()
if(TEXELINK_BUILD_PROGRAM AND TEXELINK_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
