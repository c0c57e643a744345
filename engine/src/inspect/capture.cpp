// Captures are taken by observing a pass's launches, so the hand-off knows nothing of them.

#include "texelink/capture.hpp"

#include <optional>

#include "base/blocks.hpp"
#include "base/cuda_memory_layout.hpp"
#include "cpu/run/loaded_module.hpp"
#include "interop/cuda_memory.hpp"
#include "interop/handoff.hpp"

namespace texelink {
namespace {

/// The texels as kernels see them.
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

Capture::ImageEntry entry_of(const detail::ImageState& image, bool writable) {
    Capture::ImageEntry entry{.contents = contents_of(image), .writable = writable};
    for (const auto& texture : image.textures.entries())
        entry.textures.push_back({texture.object.handle, texture.sampler});
    for (const auto& [level, handle] : image.surfaces) entry.surfaces.push_back({handle, level});
    return entry;
}

Capture::BufferEntry entry_of(const detail::BufferState& buffer, bool writable) {
    Capture::BufferEntry entry{.name = buffer.label,
                               .contents = std::vector<std::byte>(buffer.desc.size),
                               .writable = writable,
                               .address = buffer.side->address()};
    buffer.side->read(entry.contents);
    for (const auto& texture : buffer.textures.entries())
        entry.textures.push_back({texture.object.handle, texture.format, texture.sampler.read_element});
    return entry;
}

/// It is an image to its textures, and a buffer to its pointer. The gaps between its rows are left as zeros.
void add_entries(const detail::CudaMemoryState& memory, bool writable, Capture& capture) {
    const ImageDesc desc = image_of(memory.desc);
    Capture::ImageEntry& image = capture.images.emplace_back(Capture::ImageEntry{.contents = HostImage(desc)});
    memory.side->read(image.contents.bytes());
    for (const auto& texture : memory.textures.entries())
        image.textures.push_back({texture.object.handle, texture.sampler});

    Capture::BufferEntry buffer{.name = memory.label,
                                .contents = std::vector<std::byte>(spanned_bytes(memory.desc)),
                                .writable = writable,
                                .address = memory.side->address()};
    copy_texels(desc, image.contents.bytes().data(), packed_layouts(desc), buffer.contents.data(),
                pitched_layouts(memory.desc));
    capture.buffers.push_back(std::move(buffer));
}

/// Addresses of variables and functions that a variable was initialised with become those of a replay.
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

Capture capture_of(const detail::Launch& launch) {
    const detail::ModuleState& module = *launch.kernel.module;
    refuse_under_capture(module.core, "a launch that fills a Capture");
    Capture capture{.ptx = module.text,
                    .module = module.parsed->name,
                    .kernel = launch.kernel.function.name,
                    .config = launch.config,
                    .arguments = {launch.arguments.begin(), launch.arguments.end()}};
    for (const auto& [resource, write] : launch.held) {
        if (const auto* image = dynamic_cast<const detail::ImageState*>(resource.get())) {
            capture.images.push_back(entry_of(*image, write));
        } else if (const auto* memory = dynamic_cast<const detail::CudaMemoryState*>(resource.get())) {
            add_entries(*memory, write, capture);
        } else {
            capture.buffers.push_back(entry_of(dynamic_cast<const detail::BufferState&>(*resource), write));
        }
    }
    for (std::size_t i = 0; i < module.samplers.size(); ++i)
        capture.samplers.push_back({sampler_handle(i), module.samplers[i]});
    capture.variables = variables_of(module);
    return capture;
}

}  // namespace

void ComputePass::capture_next(Capture& capture) {
    pass_->require_executor("capture_next()");
    pass_->launch_observers.emplace_back([&capture, done = false](const detail::Launch& launch) mutable {
        if (done) return;
        done = true;
        capture = capture_of(launch);
    });
}

void ComputePass::capture_all(std::vector<Capture>& captures) {
    pass_->require_executor("capture_all()");
    pass_->launch_observers.emplace_back(
        [&captures](const detail::Launch& launch) { captures.push_back(capture_of(launch)); });
}

}  // namespace texelink
