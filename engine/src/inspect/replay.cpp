#include "inspect/replay.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/sampler_rules.hpp"
#include "base/shapes.hpp"
#include "cpu/checks/target_limits.hpp"
#include "ptx/signature.hpp"

namespace texelink {
namespace cpu {
namespace {

std::uint32_t low_word(std::uint64_t handle) { return static_cast<std::uint32_t>(handle); }

}  // namespace

std::byte* Replay::bind_memory(std::span<const std::byte> contents, bool writable) {
    if (!writable) return const_cast<std::byte*>(contents.data());
    return copies_.emplace_back(contents.begin(), contents.end()).data();
}

Replay::Replay(const Capture& capture, std::chrono::duration<double> timeout)
    : module_(std::make_shared<const ptx::Module>(ptx::parse(capture.ptx, capture.module))), loaded_(module_) {
    const ptx::Function& function = ptx::find_kernel(*module_, capture.kernel);
    const ptx::Signature signature = ptx::signature_of(*module_, function);
    ptx::check_launch(function, capture.config);
    if (capture.arguments.size() != signature.size) {
        fail(ErrorCode::invalid_argument, "kernel '{}' takes {} bytes of arguments, and the capture has {}",
             signature.name, signature.size, capture.arguments.size());
    }
    launch = {loaded_.compile(function), capture.config, capture.arguments, {}, timeout};
    check_shared_memory(*launch.program, launch.config);
    Bindings& bindings = launch.bindings;
    for (const Capture::ImageEntry& image : capture.images) {
        const ImageDesc& desc = image.contents.desc();
        const ImageMemory& view =
            views.emplace_back(desc, bind_memory(image.contents.bytes(), image.writable), packed_layouts(desc));
        for (const Capture::TextureEntry& texture : image.textures) {
            bindings.textures.push_back(
                {low_word(texture.handle), {view, hardware_sampler(texture.sampler, *view.format, view.geometry)}});
        }
        for (const Capture::SurfaceEntry& surface : image.surfaces) {
            if (surface.level < desc.levels)
                bindings.surfaces.push_back({low_word(surface.handle), {&view, surface.level, image.writable}});
        }
    }
    joined_ = inspect::join_aliases(capture.buffers);
    const inspect::BufferEntries& buffers = joined_ ? *joined_ : capture.buffers;
    buffer_count_ = buffers.size();
    for (const Capture::BufferEntry& buffer : buffers) {
        bindings.regions.push_back({buffer.address, buffer.contents.size(),
                                    bind_memory(buffer.contents, buffer.writable), buffer.writable, buffer.name});
        for (const Capture::LinearTextureEntry& texture : buffer.textures) {
            const ImageMemory& view = views.emplace_back(bindings.regions.back(), format_info(texture.format));
            bindings.textures.push_back(
                {low_word(texture.handle),
                 {view, hardware_sampler({.read_element = texture.read_element}, *view.format, view.geometry)}});
        }
    }
    for (const Capture::TextureEntry& sampler : capture.samplers)
        bindings.samplers.push_back({low_word(sampler.handle), sampler.sampler});
    for (const Capture::VariableEntry& variable : capture.variables) {
        const std::span<std::byte> place = loaded_.variable(ptx::find_variable(*module_, variable.name));
        std::copy_n(variable.contents.begin(), std::min(place.size(), variable.contents.size()), place.begin());
    }
    loaded_.bind(bindings);
}

void Replay::copy_results(Capture& after) {
    auto view = views.begin();
    for (Capture::ImageEntry& image : after.images) {
        if (image.writable) std::copy_n(view->data, image.contents.bytes().size(), image.contents.bytes().begin());
        ++view;
    }
    for (const Region& region : std::span(launch.bindings.regions).first(buffer_count_)) {
        if (!region.writable) continue;
        for (Capture::BufferEntry& buffer : after.buffers)
            inspect::take_contents(buffer, region.address, {region.data, region.size});
    }
    for (Capture::VariableEntry& variable : after.variables) {
        const std::span<std::byte> place = loaded_.variable(ptx::find_variable(*module_, variable.name));
        std::copy_n(place.begin(), std::min(place.size(), variable.contents.size()), variable.contents.begin());
    }
}

}  // namespace cpu

Capture Capture::replay(std::chrono::duration<double> timeout) const {
    cpu::Replay replay(*this, timeout);
    cpu::Machine(0).run(replay.launch);
    Capture after = *this;
    replay.copy_results(after);
    return after;
}

}  // namespace texelink
