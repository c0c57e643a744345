// Loads and stores, of memory and of surfaces, as graphs.

#include "base/bits.hpp"
#include "cpu/jit/translation.hpp"

namespace texelink::cpu::jit {
namespace {

constexpr std::uint32_t widest_run = 16;

Value element_mask(const Op& op) { return static_cast<std::uint32_t>(low_mask(8U * op.element_bytes)); }

/// Takes the elements that lie in the run which is `start` bytes into the access.
void unpack(const Op& op, const Words& words, std::uint32_t start, std::uint32_t bytes, Results& to) {
    for (std::uint32_t at = 0; at < bytes; at += op.element_bytes)
        to[(start + at) / op.element_bytes] = words[at / 4] >> 8 * (at % 4) & element_mask(op);
}

Words pack(const Op& op, std::span<const Value> elements, std::uint32_t start, std::uint32_t bytes) {
    Words words{};
    for (std::uint32_t at = 0; at < bytes; at += op.element_bytes) {
        const Value element = elements[(start + at) / op.element_bytes];
        // The top element's upper bits are shifted out.
        const bool top = at % 4 + op.element_bytes == 4;
        words[at / 4] = words[at / 4] | (top ? element : element & element_mask(op)) << 8 * (at % 4);
    }
    return words;
}

/// The offset of the target's lowest access. All of its ops make this same node, so they share one check.
Value checked_offset(const Op& op, const Address& address, const Target& target, const SiteView& site) {
    const Wide shift{site.field(offsetof(Site, shift)), site.field(offsetof(Site, shift) + 4)};
    const auto [offset, high] = add64(address.varying, add64(address.uniform, shift));
    const Value outside = excess(offset, site.field(offsetof(Site, last))) | (target.origins.empty() ? 0 : high);
    const Value low =
        address.varying[0] + (address.uniform[0] + static_cast<std::uint32_t>(op.offset % op.access_bytes()));
    site.graph().require_none(outside);
    site.graph().require_none(low & (op.access_bytes() - 1));
    return offset;
}

/// A thread's words lie a block's worth of lanes apart.
Results access_local(const Op& op, std::span<const Value> in, Value offset, const Target& target,
                     const SiteView& site) {
    const Value lanes = site.field(offsetof(Site, lanes));
    const Value own = site.graph().add({.step = Step::lane}) << 2;
    const std::uint32_t run = std::min(op.access_bytes(), 4U);
    const Value last = (site.field(offsetof(Site, last)) + target.span) * lanes - run;
    Results results;
    for (std::uint32_t start = 0; start < op.access_bytes(); start += run) {
        const Value at = offset + start;
        const Value place = (run == 4 ? at * lanes : (at & ~3U) * lanes + (at & 3)) + own;
        if (op.code == Opcode::load) {
            unpack(op, read(site.window(place, last, run), 0), start, run, results);
        } else {
            site.write(place, site.graph().active(), pack(op, in.subspan(MemoryOperand::data), start, run), run);
        }
    }
    return results;
}

}  // namespace

Results translate_memory(const Op& op, std::span<const Value> in, const Address& address, const Target& target,
                         const SiteView& site) {
    const Value offset = checked_offset(op, address, target, site);
    const std::uint32_t bytes = op.access_bytes();
    const auto distance = static_cast<std::uint32_t>(op.offset - target.lowest);
    if (site.form().local) return access_local(op, in, offset + distance, target, site);

    Results results;
    const std::uint32_t run = std::min(bytes, widest_run);
    for (std::uint32_t start = 0; start < bytes; start += run) {
        if (op.code == Opcode::load) {
            const Value window = site.window(offset, site.field(offsetof(Site, last)), run);
            unpack(op, read(window, distance + start), start, run, results);
        } else {
            site.write(offset + (distance + start), site.graph().active(),
                       pack(op, in.subspan(MemoryOperand::data), start, run), run);
        }
    }
    return results;
}

Results translate_surface(const Op& op, std::span<const Value> in, const SiteView& site) {
    const std::uint32_t bytes = op.access_bytes();
    const bool volume = op.geometry == Geometry::d3;
    const std::array given{in[ImageOperand::x], in[ImageOperand::x + 1],
                           in[volume ? ImageOperand::x + 2 : ImageOperand::layer]};
    const std::array steps{Value(1), site.field(offsetof(Site, row_pitch)), site.field(offsetof(Site, slice_pitch))};
    Value offset = 0;
    Value moved = 0;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const Value last = site.field(offsetof(Site, size) + axis * sizeof(PerLevel)) - (axis == 0 ? bytes : 1);
        // A layer has no sign.
        const bool raised = op.bounds == Bounds::clamp && (axis < 2 || volume);
        const Value at = min_u(raised ? max_s(given[axis], 0) : given[axis], last);
        moved = moved | (at ^ given[axis]);
        offset = offset + at * steps[axis];
    }
    site.graph().require_none((given[0] & (bytes - 1)) | (op.bounds == Bounds::trap ? moved : 0));
    const Value present = op.bounds == Bounds::zero ? equal(moved, 0) : all_bits;

    Results results;
    if (op.code == Opcode::surface_store) {
        site.write(offset, site.graph().active() & present, pack(op, in.subspan(ImageOperand::data), 0, bytes), bytes);
        return results;
    }
    Words words = read(site.window(offset, site.field(offsetof(Site, last)), bytes), 0);
    for (Value& word : words) word = word & present;
    unpack(op, words, 0, bytes, results);
    return results;
}

}  // namespace texelink::cpu::jit
