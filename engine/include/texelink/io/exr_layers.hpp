#pragma once

/// @file
/// What an OpenEXR file holds beside its main picture.

#include <filesystem>
#include <string>
#include <vector>

namespace texelink {

/// The names that ImageLayout::exr_layer takes for a file: its layers, its parts, and the channels that are in no
/// layer, other than R, G, B and A. Only the headers are read.
std::vector<std::string> exr_layers(const std::filesystem::path& path);

}  // namespace texelink
