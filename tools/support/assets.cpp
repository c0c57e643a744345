#include "support/assets.hpp"

#include "support/process.hpp"

namespace texelink {

std::filesystem::path shared_path(const std::string& name) {
    return program_path().parent_path().parent_path() / "share/texelink" / name;
}

std::filesystem::path asset_path(const std::string& name) { return shared_path("assets") / name; }

}  // namespace texelink
