cmake_minimum_required(VERSION 3.25)
project(swirl LANGUAGES CXX)

find_package(texelink REQUIRED COMPONENTS io)

add_executable(swirl main.cpp)
target_link_libraries(swirl PRIVATE texelink::io)
texelink_add_kernels(swirl swirl.cu)

enable_testing()
add_test(NAME screenshot COMMAND swirl ${CMAKE_CURRENT_SOURCE_DIR}/golden.png)
