#pragma once

#include <string>
#include <vector>

namespace texelink::io {

/// Which of an OpenEXR file's channels make the image.
struct ExrChannels {
    /// For each of the image's 1, 2 or 4 channels; empty where the file has none.
    std::vector<std::string> names;
    bool grey = false;    ///< Red stands for green and blue too.
    bool chroma = false;  ///< Y, RY and BY, which the library turns into RGB.
    bool colour = false;  ///< Not data, so that a fourth channel is alpha.
    std::vector<std::string> left_out{};
};

/// `all` is in the file's order, and not empty.
ExrChannels choose_channels(const std::vector<std::string>& all);

/// Those of `all` that a user means by the name of a layer or of one channel.
std::vector<std::string> channels_named(const std::vector<std::string>& all, const std::string& name);

/// The layers' names, and those of the channels that are in none.
std::vector<std::string> layer_names(const std::vector<std::string>& all);

}  // namespace texelink::io
