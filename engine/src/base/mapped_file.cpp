#include "base/mapped_file.hpp"

#include <bit>
#include <cstdint>
#include <fstream>
#include <string>

namespace texelink::platform {

bool is_loaded_from(const void* address, const std::filesystem::path& file) {
    const auto wanted = std::bit_cast<std::uintptr_t>(address);
    std::ifstream maps("/proc/self/maps");
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
    char dash = 0;
    // The name of a file that is gone has " (deleted)" after it.
    for (std::string rest; std::getline(maps >> std::hex >> begin >> dash >> end, rest);) {
        if (begin <= wanted && wanted < end) return rest.ends_with(" " + file.string());
    }
    return false;
}

}  // namespace texelink::platform
