# The numbered samples are projects of their own. Here the targets exist already, so their find_package(texelink) is
# given an empty package to find.
file(CONFIGURE OUTPUT ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/texelink-config.cmake CONTENT "")

add_subdirectory(01-kernel)
add_subdirectory(02-window)
find_path(VMA_FOLDER vk_mem_alloc.h PATH_SUFFIXES vma)
if(VMA_FOLDER)
    add_subdirectory(03-embed)
else()
    message(STATUS "samples/03-embed is left out: it needs the Vulkan Memory Allocator, 3.1 or later")
endif()
add_subdirectory(04-find-a-bug)
add_subdirectory(05-live)
add_subdirectory(gallery)
