// Captures are taken by observing a pass's launches, so the hand-off knows nothing of them.

#include "texelink/capture.hpp"

#include "base/cuda_memory_layout.hpp"
#include "inspect/contents.hpp"
#include "interop/cuda_memory.hpp"
#include "interop/handoff.hpp"

namespace texelink {
namespace {

Capture::ImageEntry entry_of(const detail::ImageState& image, bool writable) {
    Capture::ImageEntry entry{.contents = inspect::contents_of(image), .writable = writable};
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

Capture::BufferEntry entry_of(const detail::CudaMemoryState& plain, bool writable) {
    Capture::BufferEntry entry{.name = plain.label,
                               .contents = std::vector<std::byte>(plain.plain_size()),
                               .writable = writable,
                               .address = plain.side->address()};
    plain.side->read(entry.contents);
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
        } else if (const detail::CudaMemoryState* plain = detail::as_plain_memory(*resource)) {
            capture.buffers.push_back(entry_of(*plain, write));
        } else if (const auto* memory = dynamic_cast<const detail::CudaMemoryState*>(resource.get())) {
            add_entries(*memory, write, capture);
        } else {
            capture.buffers.push_back(entry_of(dynamic_cast<const detail::BufferState&>(*resource), write));
        }
    }
    for (std::size_t i = 0; i < module.samplers.size(); ++i)
        capture.samplers.push_back({sampler_handle(i), module.samplers[i]});
    capture.variables = inspect::variables_of(module);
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
