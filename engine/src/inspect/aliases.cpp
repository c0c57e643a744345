#include "inspect/aliases.hpp"

#include "base/overlaps.hpp"

namespace texelink::inspect {
namespace {

struct Range {
    std::uint64_t address;
    std::uint64_t size;
    std::vector<const Capture::BufferEntry*> parts;
};

Capture::BufferEntry join(Range& range) {
    const Capture::BufferEntry& lowest = *range.parts.front();
    Capture::BufferEntry joined{.name = lowest.name,
                                .contents = std::vector<std::byte>(range.size),
                                .address = range.address,
                                .textures = lowest.textures};
    // A capture file has new contents after a launch only for what is writable, so those come last.
    std::ranges::stable_sort(range.parts, {}, &Capture::BufferEntry::writable);
    for (const Capture::BufferEntry* part : range.parts) {
        std::ranges::copy(part->contents, joined.contents.data() + (part->address - range.address));
        joined.writable = part->writable;
    }
    return joined;
}

}  // namespace

std::optional<BufferEntries> join_aliases(const BufferEntries& buffers) {
    std::vector<Range> ranges;
    for (const Capture::BufferEntry& buffer : buffers)
        ranges.push_back({buffer.address, buffer.contents.size(), {&buffer}});
    merge_overlaps(ranges, [](Range& lower, const Range& upper) {
        lower.parts.insert(lower.parts.end(), upper.parts.begin(), upper.parts.end());
    });
    if (ranges.size() == buffers.size()) return std::nullopt;
    BufferEntries joined;
    for (Range& range : ranges) joined.push_back(join(range));
    return joined;
}

void take_contents(Capture::BufferEntry& buffer, std::uint64_t address, std::span<const std::byte> bytes) {
    const std::uint64_t offset = buffer.address - address;
    if (offset > bytes.size() || buffer.contents.size() > bytes.size() - offset) return;
    std::ranges::copy(bytes.subspan(offset, buffer.contents.size()), buffer.contents.begin());
}

}  // namespace texelink::inspect
