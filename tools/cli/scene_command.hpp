#pragma once

#include <optional>
#include <string>

namespace texelink::cli {

/// What `view` and `render` take for a glTF file. Text is empty where its option was not given.
struct SceneCommand {
    std::string eye;
    std::string target;
    std::optional<float> fov;  ///< In degrees.
    std::string aov;
    std::string environment;
    bool allow_outside = false;
    bool plays = false;      ///< Whether its animations play unless --set says otherwise.
    bool inspected = false;  ///< Whether all outputs are wanted, and not `aov` alone.

    [[nodiscard]] bool any_given() const { return !(eye + target + aov + environment).empty() || fov || allow_outside; }
};

}  // namespace texelink::cli
