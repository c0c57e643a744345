#include "inspect/record/describe_resource.hpp"

#include <algorithm>

#include "base/cuda_memory_layout.hpp"
#include "interop/cuda_memory.hpp"

namespace texelink::inspect {
namespace {

using detail::BufferState;
using detail::CudaMemoryState;
using detail::ImageState;
using detail::Resource;

template <class Entry>
void add_handle(std::vector<Entry>& entries, const Entry& entry) {
    if (std::ranges::count(entries, entry.handle, &Entry::handle) == 0) entries.push_back(entry);
}

}  // namespace

CapturedResource describe_resource(const Resource& resource, bool in_queue) {
    CapturedResource described;
    if (const auto* image = dynamic_cast<const ImageState*>(&resource)) {
        // A pass in the queue has no use for the executor's side, which another thread may be making.
        described.desc =
            detail::host_desc(image->desc, seen_format(in_queue ? image->desc.format : image->attached.format).format);
        described.desc.gather = image->desc.gather;
    } else if (const CudaMemoryState* plain = detail::as_plain_memory(resource)) {
        return {.kind = CapturedResource::Kind::buffer, .name = plain->desc.name, .size = plain->plain_size()};
    } else if (const auto* memory = dynamic_cast<const CudaMemoryState*>(&resource)) {
        described = {
            .kind = CapturedResource::Kind::memory, .desc = image_of(memory->desc), .pitch = memory->desc.pitch};
    } else {
        const BufferDesc& desc = dynamic_cast<const BufferState&>(resource).desc;
        return {.kind = CapturedResource::Kind::buffer, .name = desc.name, .size = desc.size};
    }
    described.name = described.desc.name;
    described.size = described.desc.packed_size();
    return described;
}

void note_handles(const Resource& resource, CapturedResource& described) {
    for (const auto& texture : resource.textures.entries()) {
        if (described.is_image()) {
            add_handle(described.textures, {texture.object.handle, texture.sampler});
        } else {
            add_handle(described.linear_textures,
                       {texture.object.handle, texture.format, texture.sampler.read_element});
        }
    }
    if (const auto* image = dynamic_cast<const ImageState*>(&resource)) {
        for (const auto& [level, handle] : image->surfaces) add_handle(described.surfaces, {handle, level});
    }
}

}  // namespace texelink::inspect
