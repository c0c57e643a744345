# Dear ImGui with its GLFW back end, as imgui::imgui: from its CMake package, or from pkg-config on Debian.

find_package(imgui CONFIG QUIET)
if(NOT TARGET imgui::imgui)
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(imgui REQUIRED IMPORTED_TARGET imgui)
    add_library(imgui::imgui INTERFACE IMPORTED)
    target_link_libraries(imgui::imgui INTERFACE PkgConfig::imgui glfw)
endif()
set(ImGui_FOUND TRUE)
