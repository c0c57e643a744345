# Zstandard, as texelink::zstd. Its own CMake package is missing on some systems, and names its targets by version.

find_path(TexelinkZstd_INCLUDE_DIR zstd.h)
find_library(TexelinkZstd_LIBRARY zstd)
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(TexelinkZstd REQUIRED_VARS TexelinkZstd_LIBRARY TexelinkZstd_INCLUDE_DIR)
if(TexelinkZstd_FOUND AND NOT TARGET texelink::zstd)
    add_library(texelink::zstd UNKNOWN IMPORTED)
    set_target_properties(texelink::zstd PROPERTIES
        IMPORTED_LOCATION ${TexelinkZstd_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${TexelinkZstd_INCLUDE_DIR})
endif()
