cmake_minimum_required(VERSION 3.25)
project(triangle LANGUAGES CXX)

find_package(texelink REQUIRED COMPONENTS io render)

add_executable(triangle main.cpp)
target_link_libraries(triangle PRIVATE texelink::io texelink::render)
texelink_add_shaders(triangle triangle.vert triangle.frag)
texelink_add_kernels(triangle dots.cu)
