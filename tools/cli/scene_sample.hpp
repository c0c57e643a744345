#pragma once

#include "cli/scene_command.hpp"
#include "stage/sample.hpp"
#include "support/spec.hpp"

namespace texelink::cli {

bool is_scene_file(const std::string& path);

/// Reads a glTF file, and makes it a sample that orbits it. `files_read` gains all the files that this took.
stage::Sample scene_file_sample(const std::string& path, const SceneCommand& command, Keys& files_read);

}  // namespace texelink::cli
