cmake_minimum_required(VERSION 3.25)
project(flare LANGUAGES CXX)

find_package(texelink REQUIRED COMPONENTS io)

add_executable(flare main.cpp)
target_link_libraries(flare PRIVATE texelink::io)
texelink_add_kernels(flare flare.cu)
