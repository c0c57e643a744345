add_subdirectory(03-embed)
add_subdirectory(gallery)
