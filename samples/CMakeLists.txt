# The numbered samples are projects of their own. Here the targets exist already, so their find_package(texelink) is
# given an empty package to find.
file(CONFIGURE OUTPUT ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/texelink-config.cmake CONTENT "")

add_subdirectory(01-kernel)
add_subdirectory(02-window)
add_subdirectory(03-embed)
add_subdirectory(gallery)
