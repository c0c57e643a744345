#include <algorithm>
#include <list>

#include "base/bits.hpp"
#include "base/fail.hpp"
#include "base/sampler_rules.hpp"
#include "base/shapes.hpp"
#include "cpu/loaded_module.hpp"
#include "cpu/machine.hpp"
#include "ptx/signature.hpp"
#include "texelink/capture.hpp"

namespace texelink {
namespace {

/// A copy of some bytes with the padding that bindings need, written back at the end.
class Padded {
public:
    explicit Padded(std::span<std::byte> original)
        : original_(original), copy_(round_up<std::size_t>(original.size(), 4)) {
        std::ranges::copy(original, copy_.begin());
    }
    std::byte* data() { return copy_.data(); }
    void write_back() const { std::copy_n(copy_.begin(), original_.size(), original_.begin()); }

private:
    std::span<std::byte> original_;
    std::vector<std::byte> copy_;
};

std::uint32_t low_word(std::uint64_t handle) { return static_cast<std::uint32_t>(handle); }

}  // namespace

Capture Capture::replay(std::chrono::duration<double> timeout) const {
    Capture after = *this;
    const auto module = std::make_shared<const ptx::Module>(ptx::parse(ptx, "captured PTX"));
    const ptx::Function& function = ptx::find_kernel(*module, kernel);
    const ptx::Signature signature = ptx::signature_of(*module, function);
    ptx::check_launch(function, config);
    if (arguments.size() != signature.size) {
        fail(ErrorCode::invalid_argument, "kernel '{}' takes {} bytes of arguments, and the capture has {}",
             signature.name, signature.size, arguments.size());
    }
    cpu::LoadedModule loaded(module);
    cpu::Launch launch{loaded.compile(function), config, arguments, {}, timeout};
    cpu::Bindings& bindings = launch.bindings;
    std::list<Padded> memory;
    std::list<cpu::ImageMemory> views;

    for (ImageEntry& image : after.images) {
        const ImageDesc& desc = image.contents.desc();
        const cpu::ImageMemory& view =
            views.emplace_back(desc, memory.emplace_back(image.contents.bytes()).data(), packed_layouts(desc));
        for (const TextureEntry& texture : image.textures) {
            bindings.textures.push_back(
                {low_word(texture.handle), {view, hardware_sampler(texture.sampler, *view.format, view.geometry)}});
        }
        for (const SurfaceEntry& surface : image.surfaces) {
            if (surface.level < desc.levels)
                bindings.surfaces.push_back({low_word(surface.handle), {&view, surface.level, image.writable}});
        }
    }
    for (BufferEntry& buffer : after.buffers) {
        bindings.regions.push_back({buffer.address, buffer.contents.size(), memory.emplace_back(buffer.contents).data(),
                                    buffer.writable, buffer.name});
        for (const LinearTextureEntry& texture : buffer.textures) {
            const cpu::ImageMemory& view = views.emplace_back(bindings.regions.back(), format_info(texture.format));
            bindings.textures.push_back(
                {low_word(texture.handle),
                 {view, hardware_sampler({.read_element = texture.read_element}, *view.format, view.geometry)}});
        }
    }
    for (const TextureEntry& sampler : samplers)
        bindings.samplers.push_back({low_word(sampler.handle), sampler.sampler});
    for (const VariableEntry& variable : variables) {
        const std::span<std::byte> place = loaded.variable(ptx::find_variable(*module, variable.name));
        std::copy_n(variable.contents.begin(), std::min(place.size(), variable.contents.size()), place.begin());
    }
    loaded.bind(bindings);

    cpu::Machine(0).run(launch);

    for (const Padded& padded : memory) padded.write_back();
    for (VariableEntry& variable : after.variables) {
        const std::span<std::byte> place = loaded.variable(ptx::find_variable(*module, variable.name));
        variable.contents.assign(place.begin(), place.end());
    }
    return after;
}

}  // namespace texelink
