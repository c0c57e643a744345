#include "inspect/contents.hpp"

#include <optional>

#include "base/blocks.hpp"
#include "cpu/run/loaded_module.hpp"

namespace texelink::inspect {

HostImage contents_of(const detail::ImageState& image) {
    const ImageDesc attached = detail::host_desc(image.desc, image.attached.format);
    const VkFormat seen = seen_format(attached.format).format;
    if (seen == attached.format) {
        HostImage contents(attached);
        image.side->read(contents.bytes());
        return contents;
    }
    std::vector<std::byte> stored(attached.packed_size());
    image.side->read(stored);
    if (is_compressed(attached.format)) return decode_blocks(attached, stored, seen);
    // Depth that an executor has attached differs only in the padding between its levels.
    HostImage contents(detail::host_desc(image.desc, seen));
    copy_texels(attached, stored.data(), packed_layouts(attached), contents.bytes().data(),
                packed_layouts(contents.desc()));
    return contents;
}

std::vector<Capture::VariableEntry> variables_of(const detail::ModuleState& module) {
    std::optional<cpu::LoadedModule> replayed;
    if (!module.as_loaded.empty()) replayed.emplace(module.parsed);
    std::vector<Capture::VariableEntry> entries;
    for (std::size_t i = 0; i < module.parsed->variables.size(); ++i) {
        std::optional<std::vector<std::byte>> contents = module.read_variable(i);
        if (!contents) continue;
        const auto loaded = module.as_loaded.find(i);
        if (replayed && loaded != module.as_loaded.end()) replayed->translate_pointers(i, loaded->second, *contents);
        entries.push_back({module.parsed->variables[i].name, std::move(*contents)});
    }
    return entries;
}

}  // namespace texelink::inspect
