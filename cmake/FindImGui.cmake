# Dear ImGui, as imgui::imgui: the application's own target of that name, or else from its CMake package, or from
# pkg-config on Debian.

if(NOT TARGET imgui::imgui)
    find_package(imgui CONFIG QUIET)
endif()
if(NOT TARGET imgui::imgui)
    find_package(PkgConfig QUIET)
    if(PKG_CONFIG_FOUND)
        pkg_check_modules(imgui QUIET IMPORTED_TARGET imgui)
    endif()
    if(TARGET PkgConfig::imgui)
        add_library(imgui::imgui INTERFACE IMPORTED)
        target_link_libraries(imgui::imgui INTERFACE PkgConfig::imgui)
    endif()
endif()

set(_imgui_target "")
if(TARGET imgui::imgui)
    set(_imgui_target imgui::imgui)
endif()
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(ImGui REQUIRED_VARS _imgui_target)
