#include "inspector/footprint.hpp"

#include <algorithm>
#include <map>

#include "support/text.hpp"

namespace texelink::inspector {
namespace {

using Kind = ImageAccess::Kind;

/// An unrolled loop has many lines of PTX for one of source. PTX that names no source is taken as one line.
std::string line_of(const ImageAccess& access) {
    const std::size_t ptx_line = access.source.rfind(" (PTX line");
    const std::string line =
        access.source.substr(0, ptx_line != std::string::npos ? ptx_line : access.source.rfind(':'));
    return line.substr(line.find_last_of("/\\") + 1);
}

std::string counted(std::size_t count, std::string_view noun) {
    const std::string_view plural = noun.ends_with("ch") ? "es" : "s";
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : plural);
}

std::string_view noun_of(Kind kind) {
    switch (kind) {
    case Kind::sample: return "sample";
    case Kind::fetch: return "fetch";
    case Kind::gather: return "gather";
    case Kind::store: return "store";
    default: return "load";
    }
}

}  // namespace

std::vector<ResourceGroup> grouped(const Explanation& explanation) {
    std::vector<ResourceGroup> groups;
    std::map<std::tuple<std::string_view, std::optional<std::size_t>, bool>, std::size_t> places;
    for (std::size_t i = 0; i < explanation.accesses.size(); ++i) {
        const ImageAccess& access = explanation.accesses[i];
        const auto [place, fresh] =
            places.try_emplace({access.image_name, access.image, access.kind == Kind::store}, groups.size());
        if (fresh) groups.push_back({{access.image_name}});
        ResourceGroup& group = groups[place->second];
        group.accesses.push_back(i);
        const std::string name = line_of(access);
        auto line = std::ranges::find(group.lines, name, &AccessGroup::name);
        if (line == group.lines.end()) line = group.lines.insert(line, {name});
        line->accesses.push_back(i);
    }
    return groups;
}

Footprint footprint_of(const Explanation& explanation, std::span<const std::size_t> accesses) {
    Footprint found;
    std::map<std::array<std::uint32_t, 4>, std::pair<Footprint::Touched, double>> texels;
    std::map<std::pair<std::uint64_t, std::size_t>, Footprint::Loaded> loads;
    std::string_view noun = noun_of(explanation.accesses.at(accesses[0]).kind);
    for (const std::size_t index : accesses) {
        const ImageAccess& access = explanation.accesses[index];
        if (noun_of(access.kind) != noun) noun = "read";
        if (const std::optional<BufferRead>& read = access.read)
            ++loads.try_emplace({read->offset, read->bytes.size()}, Footprint::Loaded{read->offset, index})
                  .first->second.count;
        for (const Tap& tap : access.taps) {
            if (!tap.texel) found.outside += tap.weight;
            if (!tap.texel || tap.weight == 0) continue;
            auto& [touched, most] = texels[{tap.texel->level, tap.texel->slice, tap.texel->y, tap.texel->x}];
            touched = {*tap.texel, touched.weight + tap.weight, tap.weight > most ? index : touched.access, tap.value};
            most = std::max(most, tap.weight);
        }
    }
    for (const auto& [place, entry] : texels) found.texels.push_back(entry.first);
    std::uint64_t bytes = 0;
    std::uint64_t covered = 0;
    for (const auto& [place, load] : loads) {
        found.loads.push_back(load);
        const std::uint64_t end = std::max(covered, place.first + place.second);
        bytes += end - std::max(covered, place.first);
        covered = end;
    }
    found.summary = counted(accesses.size(), noun) + ", " +
                    (loads.empty() ? counted(texels.size(), "texel") : counted(bytes, "byte"));
    return found;
}

}  // namespace texelink::inspector
