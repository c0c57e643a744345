add_executable(texelink-launches launches.cpp)
target_link_libraries(texelink-launches PRIVATE texelink::core)
texelink_add_kernels(texelink-launches count.cu)
