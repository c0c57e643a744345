# texelink::inspector. It is always static, so that it shares the one Dear ImGui of the program that links it.
add_library(texelink_inspector STATIC
    canvas.cpp
    compare_panel.cpp
    difference.cpp
    elements.cpp
    explain_panel.cpp
    exports.cpp
    figures.cpp
    footprint.cpp
    footprint_view.cpp
    guest_window.cpp
    image_panel.cpp
    imgui_input.cpp
    inspector.cpp
    jumps.cpp
    live.cpp
    live_source.cpp
    look.cpp
    narrowing.cpp
    overlays.cpp
    pointer.cpp
    reader.cpp
    readouts.cpp
    result.cpp
    saving.cpp
    screen.cpp
    screenshot.cpp
    session.cpp
    settings.cpp
    sheet.cpp
    shelf.cpp
    shortcuts.cpp
    shown.cpp
    sidebar.cpp
    state.cpp
    statistics.cpp
    table.cpp
    tensor.cpp
    thumbnails.cpp
    tone.cpp
    ui.cpp
    viewer.cpp
    widgets.cpp
    window_events.cpp
    worker.cpp
    # It is installed without the program's own libraries, so it has these too.
    ../support/quantizer.cpp
    ../support/spec.cpp
    ../support/text.cpp)
add_library(texelink::inspector ALIAS texelink_inspector)
set_target_properties(texelink_inspector PROPERTIES EXPORT_NAME inspector)
if(NOT PROJECT_IS_TOP_LEVEL AND NOT TEXELINK_INSTALL)
    set_target_properties(texelink_inspector PROPERTIES EXCLUDE_FROM_ALL TRUE)
endif()
target_include_directories(texelink_inspector PRIVATE ..)
target_link_libraries(texelink_inspector PUBLIC texelink::io texelink::render PRIVATE Threads::Threads)
link_privately(inspector fmt::fmt glfw imgui::imgui)
precompile_headers(texelink_inspector)
texelink_add_shaders(texelink_inspector canvas.frag ui.frag ui.vert)

# The font is part of the library, so that an application has no file to find.
set(font ${PROJECT_SOURCE_DIR}/assets/Inter-Medium.otf)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${font})
file(SIZE ${font} font_size)
file(READ ${font} font_bytes HEX)
string(REGEX REPLACE ".." "\\\\x\\0" font_bytes "${font_bytes}")
file(CONFIGURE OUTPUT texelink_inspector.embedded/font.hpp CONTENT [[
#pragma once

#include <string_view>

inline constexpr std::string_view font_file{"@font_bytes@", @font_size@};
]] @ONLY)
