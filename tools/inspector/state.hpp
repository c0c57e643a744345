#pragma once

#include <string>
#include <vector>

#include "inspector/result.hpp"

namespace texelink::inspector {

/// Where the user was before following a tap.
struct Place {
    Subject subject;
    Settings settings;
    double seconds = 0;
    Look look;
};

/// A texel that was read, in the subject that wrote it.
struct Lead {
    Origin origin;
    Shape shape = Shape::d2;
    TexelIndex texel;
};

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

    std::shared_ptr<Shelf> shelf = std::make_shared<Shelf>();
    std::vector<Place> trail;
    /// A panel asks for these, and travel() goes there before the next frame is built.
    std::optional<Lead> lead;
    bool going_back = false;

    void open(Subject next);
    void travel(const Source& source);
    /// The places of the parameters that can have an effect.
    [[nodiscard]] std::vector<std::size_t> controls(const Result& result) const;
    /// Reads the files, and throws if one is bad.
    void open_files() const;
    [[nodiscard]] Request request(Extent picture, const std::optional<Pick>& pick) const;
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
