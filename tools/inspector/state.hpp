#pragma once

#include <string>
#include <vector>

#include "inspector/look.hpp"
#include "inspector/source.hpp"

namespace texelink::inspector {

/// All that a user can change, and so all that a `render` command must hold to reproduce a view.
struct State {
    explicit State(Subject first);

    Subject subject;
    Settings settings;
    double seconds = 0;
    std::vector<std::string> files;  ///< Images to list beside the subject's.
    Look look;
    bool paused = false;
    bool sidebar = true;

    void open(Subject next);
    /// Pauses, and moves on by one frame.
    void step();
    /// Takes a file that was dropped on the window, and returns what to tell the user.
    std::string drop(const std::string& path);
    /// Quoted for a shell.
    [[nodiscard]] std::string render_command(Extent picture) const;
};

/// For when there are only files.
Subject files_only();

}  // namespace texelink::inspector
