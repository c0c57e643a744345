#include "interop/in_queue/foreign.hpp"

#include "base/bits.hpp"
#include "base/fail.hpp"
#include "base/shapes.hpp"

namespace texelink::detail {
namespace {

constexpr std::size_t word = sizeof(std::uint64_t);

/// Whether these bytes are a typed handle to some level of the image. Five of its fields must match.
bool describes(const std::byte* bytes, const ImageDesc& desc) {
    const Extent size{read_bytes<std::uint32_t>(bytes + offsetof(ImageHandle, width)),
                      read_bytes<std::uint32_t>(bytes + offsetof(ImageHandle, height)),
                      read_bytes<std::uint32_t>(bytes + offsetof(ImageHandle, depth))};
    const auto levels = read_bytes<std::uint8_t>(bytes + offsetof(ImageHandle, levels));
    if (read_bytes<std::uint16_t>(bytes + offsetof(ImageHandle, layers)) != desc.layers) return false;
    if (read_bytes<Geometry>(bytes + offsetof(ImageHandle, geometry)) != geometry_of(desc.shape)) return false;
    if (levels != 1 && levels != desc.levels) return false;
    for (std::uint32_t level = 0; level < desc.levels; ++level) {
        if (desc.level_extent(level) == size) return true;
    }
    return false;
}

}  // namespace

std::string find_foreign_handle(std::span<const Held> held, const ptx::Parameter& parameter, const Argument& plain,
                                const FunctionRef<bool(std::uint64_t)>& is_given) {
    const std::span<const std::byte> bytes = Access::bytes(plain);
    const bool is_handle = parameter.handle || (bytes.size() == word && !parameter.uses.empty());
    if (is_handle) {
        // A kernel may take 0 for an image that it is to do without.
        const auto handle = read_bytes<std::uint64_t>(bytes.data());
        return handle == 0 || is_given(handle) ? "" : "a handle";
    }
    for (std::size_t at = 0; at + sizeof(ImageHandle) <= bytes.size(); at += word) {
        if (is_given(read_bytes<std::uint64_t>(&bytes[at]))) continue;
        for (const auto& [resource, write] : held) {
            const auto* image = dynamic_cast<const ImageState*>(resource.get());
            if (image != nullptr && describes(&bytes[at], image->desc))
                return fmt::format("a handle to {}, at byte {},", image->label, at);
        }
    }
    return {};
}

std::string find_executor_address(std::span<const Held> held, const ptx::Parameter& parameter, const Argument& plain) {
    const std::span<const std::byte> bytes = Access::bytes(plain);
    const bool is_pointer =
        bytes.size() == word && (parameter.addressed || parameter.kind == ptx::Parameter::Kind::pointer);
    if (!is_pointer && plain.kind() != Argument::Kind::bytes) return {};
    for (const auto& [resource, write] : held) {
        const auto* buffer = dynamic_cast<const BufferState*>(resource.get());
        if (buffer == nullptr || !buffer->side) continue;
        for (std::size_t at = 0; at + word <= bytes.size(); at += word) {
            const std::uint64_t offset = read_bytes<std::uint64_t>(&bytes[at]) - buffer->side->address();
            if (offset < (is_pointer ? buffer->desc.size : 1)) return fmt::format("an address of {}", buffer->label);
        }
    }
    return {};
}

}  // namespace texelink::detail
