#pragma once

// A GPU chooses its own handles, and the recorded ones may lie anywhere: in structs, buffers or variables, where they
// look like any small integer. So they stay as they are, and the kernel looks each one up as it uses it.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace texelink::inspect {

/// New handles by the low words of the recorded ones.
using HandleTable = std::map<std::uint32_t, std::uint64_t>;

/// The PTX with the tables in it, and a look-up before each texture and surface instruction. Lines keep their numbers.
std::string with_handle_tables(std::string_view ptx, std::string_view name, const HandleTable& textures,
                               const HandleTable& surfaces);

}  // namespace texelink::inspect
