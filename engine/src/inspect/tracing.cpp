#include "inspect/tracing.hpp"

#include "interop/cuda_memory.hpp"

namespace texelink::detail {
namespace {

constexpr std::size_t most_bytes = std::size_t{1} << 30;

std::size_t bytes_in(const Capture& launch) {
    std::size_t bytes = 0;
    for (const Capture::ImageEntry& image : launch.images) bytes += image.contents.bytes().size();
    for (const Capture::BufferEntry& buffer : launch.buffers) bytes += buffer.contents.size();
    return bytes;
}

}  // namespace

std::shared_ptr<Tracing> Tracing::begin(Pass& pass, ComputePass& work, const std::string& title) {
    auto tracing = std::make_shared<Tracing>();
    work.capture_all(tracing->launches);
    auto capture = std::move(pass.launch_observers.back());
    pass.launch_observers.pop_back();
    pass.launch_observers.emplace_back([tracing, capture, title, &pass](const Launch& launch) {
        if (tracing->failure || (!title.empty() && title != pass.title())) return;
        try {
            capture(launch);
            std::vector<Capture>& kept = tracing->launches;
            if (kept.size() > 1 && kept.size() * bytes_in(kept.back()) > most_bytes) kept.erase(kept.begin());
        } catch (...) {
            tracing->failure = std::current_exception();
        }
    });
    return tracing;
}

std::vector<Capture> Tracing::finish(const Pass& pass, const Census& census) {
    if (failure) std::rethrow_exception(failure);
    // A capture has an image for each resource that is no buffer, in the pass's order.
    std::size_t index = 0;
    for (const Held& held : pass.held) {
        if (dynamic_cast<const BufferState*>(held.resource.get()) != nullptr) continue;
        if (as_plain_memory(*held.resource) != nullptr) continue;
        const Census::Entry* entry = census.find(held.resource.get());
        for (Capture& launch : launches) {
            HostImage& image = launch.images.at(index).contents;
            if (entry == nullptr || image.desc().name == entry->item.name) continue;
            ImageDesc named = image.desc();
            named.name = entry->item.name;
            image = HostImage(named, image.bytes());
        }
        ++index;
    }
    return std::move(launches);
}

}  // namespace texelink::detail
