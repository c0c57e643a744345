#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace texelink::gltf {

/// In lower case, without its colon. Empty if there is none; a single letter is a Windows drive, and no scheme.
std::string scheme_of(std::string_view uri);

/// The contents of a data: URI.
std::string decode_data_uri(std::string_view uri);

/// The paths that a URI may stand for: first the one that the standard says, then those that exporters mean by it.
std::vector<std::string> paths_of(std::string_view uri);

}  // namespace texelink::gltf
