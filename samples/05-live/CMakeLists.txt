cmake_minimum_required(VERSION 3.25)
project(ripples LANGUAGES CXX)

find_package(texelink REQUIRED COMPONENTS inspector)

add_executable(ripples main.cpp)
target_link_libraries(ripples PRIVATE texelink::inspector)
texelink_add_kernels(ripples ripples.cu)
