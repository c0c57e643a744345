#include "replay/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace texelink::replay {
namespace {

using Bytes = std::span<const std::byte>;

Mismatch compare_images(const CapturedResource& image, Bytes now, Bytes then, double tolerance) {
    const Difference apart = compare(HostImage(image.desc, now), HostImage(image.desc, then), tolerance);
    const auto [x, y, slice, level] = apart.worst;
    std::string worst = fmt::format("({}, {})", x, y);
    if (image.desc.slice_count() > 1) worst += fmt::format(" slice {}", slice);
    if (image.desc.levels > 1) worst += fmt::format(" level {}", level);
    return {image.name, "texels", apart.outliers, apart.texels, apart.largest, worst};
}

/// `distance` gets the bytes of one number from each side, which differ.
template <class Distance>
Mismatch compare_numbers(Mismatch found, Bytes now, Bytes then, std::size_t size, double tolerance, Distance distance) {
    for (std::size_t at = 0; at < now.size(); at += size) {
        ++found.compared;
        if (std::memcmp(&now[at], &then[at], size) == 0) continue;
        const double apart = distance(&now[at], &then[at]);
        if (apart <= tolerance) continue;
        ++found.outliers;
        if (apart <= found.largest) continue;
        found.largest = apart;
        found.worst = fmt::format("byte {}", at);
    }
    return found;
}

/// Where the type is only a guess, what would be a subnormal or a NaN is more likely an integer, which must not pass.
template <class Float>
double float_distance(const std::byte* now, const std::byte* then, bool is_guess) {
    Float a = 0;
    Float b = 0;
    std::memcpy(&a, now, sizeof a);
    std::memcpy(&b, then, sizeof b);
    const auto is_plain = [](Float value) { return value == 0 || std::isnormal(value); };
    if (is_guess && !(is_plain(a) && is_plain(b))) return INFINITY;
    if (std::isnan(a) || std::isnan(b)) return std::isnan(a) && std::isnan(b) ? 0 : INFINITY;
    return std::fabs(static_cast<double>(a) - static_cast<double>(b));
}

Mismatch compare_buffers(const std::string& name, NumberType element, Bytes now, Bytes then, double tolerance) {
    const bool is_guess = element.kind == NumberType::Kind::unknown && tolerance > 0;
    const std::size_t size = is_guess ? sizeof(float) : element.size;
    const bool are_floats = (is_guess || element.is_float()) && size >= sizeof(float) && now.size() % size == 0;
    if (!are_floats) {
        return compare_numbers({name, "bytes"}, now, then, 1, 0, [](const std::byte* a, const std::byte* b) {
            return std::abs(std::to_integer<int>(*a) - std::to_integer<int>(*b));
        });
    }
    return compare_numbers({name, "floats"}, now, then, size, tolerance, [&](const std::byte* a, const std::byte* b) {
        return size == sizeof(float) ? float_distance<float>(a, b, is_guess) : float_distance<double>(a, b, is_guess);
    });
}

}  // namespace

std::string to_string(const Mismatch& mismatch) {
    return fmt::format("'{}' differs in {} of {} {}, by up to {:.4g} at {}", mismatch.resource, mismatch.outliers,
                       mismatch.compared, mismatch.unit, mismatch.largest, mismatch.worst);
}

std::vector<Mismatch> compare_results(const CaptureFile& file, const Step& step, const ResourceBytes& results,
                                      double tolerance) {
    std::vector<Mismatch> mismatches;
    for (const auto& [r, now] : results) {
        const CapturedResource& resource = step.pass.resources[r];
        const std::vector<std::byte> then = file.read(*resource.at(step.place + 1));
        if (std::memcmp(now->data(), then.data(), then.size()) == 0) continue;
        Mismatch found = resource.is_image()
                             ? compare_images(resource, *now, then, tolerance)
                             : compare_buffers(resource.name, step.element_of(r), *now, then, tolerance);
        if (found.outliers > 0) mismatches.push_back(std::move(found));
    }
    return mismatches;
}

}  // namespace texelink::replay
