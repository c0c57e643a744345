#pragma once

#include <memory>
#include <string>
#include <vector>

#include "inspector/look.hpp"
#include "stage/sample.hpp"

namespace texelink::inspector {

/// All that a user can change, and so all that a `render` command must hold to reproduce a view.
struct State {
    explicit State(gallery::Sample subject);

    std::shared_ptr<const gallery::Sample> sample;
    gallery::Settings settings;
    double seconds = 0;
    std::vector<std::string> files;  ///< Images to list beside the sample's.
    Look look;
    bool paused = false;
    bool sidebar = true;

    void open(std::shared_ptr<const gallery::Sample> subject);
    /// Pauses, and moves on by one frame.
    void step();
    /// Takes a file that was dropped on the window, and returns what to tell the user.
    std::string drop(const std::string& path);
    /// Quoted for a shell.
    [[nodiscard]] std::string render_command(Extent picture) const;
};

/// A sample with no picture of its own, for when there are only files.
gallery::Sample files_only();

}  // namespace texelink::inspector
