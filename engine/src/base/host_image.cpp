#include "texelink/host_image.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/fail.hpp"
#include "base/format_pair.hpp"
#include "base/shapes.hpp"

namespace texelink {
namespace {

double distance(double a, double b) {
    if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
    return std::isnan(a) || std::isnan(b) ? std::numeric_limits<double>::infinity() : std::fabs(a - b);
}

TexelIndex index_of(const ImageDesc& desc, std::size_t texel) {
    for (std::uint32_t level = 0;; ++level) {
        const Extent size = desc.level_extent(level);
        const std::size_t plane = std::size_t{size.width} * size.height;
        if (texel < plane * desc.slice_count(level)) {
            return {static_cast<std::uint32_t>(texel % size.width),
                    static_cast<std::uint32_t>(texel % plane / size.width), static_cast<std::uint32_t>(texel / plane),
                    level};
        }
        texel -= plane * desc.slice_count(level);
    }
}

}  // namespace

HostImage::HostImage(ImageDesc desc) : desc_(std::move(desc)), format_(&format_info(desc_.format)) {
    validate(desc_);
    bytes_.resize(desc_.packed_size());
}

HostImage::HostImage(ImageDesc desc, std::span<const std::byte> bytes)
    : desc_(std::move(desc)), format_(&format_info(desc_.format)) {
    validate(desc_);
    if (bytes.size() != desc_.packed_size()) {
        fail(ErrorCode::invalid_argument, "{} takes {} bytes, but there are {}", to_string(desc_), desc_.packed_size(),
             bytes.size());
    }
    bytes_.assign(bytes.begin(), bytes.end());
}

void HostImage::throw_moved_from() { fail(ErrorCode::invalid_argument, "this HostImage has been moved from"); }

std::size_t HostImage::offset_of(TexelIndex index) const {
    const Extent size = desc().level_extent(index.level);
    if (index.level >= desc_.levels || index.x >= size.width || index.y >= size.height ||
        index.slice >= size.depth * desc_.layer_count()) {
        fail(ErrorCode::invalid_argument, "texel ({}, {}) of slice {}, level {} is outside {}", index.x, index.y,
             index.slice, index.level, to_string(desc_));
    }
    const std::size_t texel = (std::size_t{index.slice} * size.height + index.y) * size.width + index.x;
    return (index.level == 0 ? 0 : desc_.level_offset(index.level)) + texel * format_->texel_bytes();
}

Texel HostImage::get(TexelIndex index) const { return decode_texel(*format_, &bytes_[offset_of(index)]); }

void HostImage::set(TexelIndex index, const Texel& value) { encode_texel(*format_, value, &bytes_[offset_of(index)]); }

HostImage HostImage::converted(VkFormat format) const {
    if (format == desc().format) return *this;
    ImageDesc changed = desc_;
    changed.format = format;
    HostImage result(changed);
    const FormatInfo from = beside(*format_, *result.format_);
    const FormatInfo to = beside(*result.format_, *format_);
    for (std::size_t i = 0; i < bytes_.size() / from.texel_bytes(); ++i) {
        const Texel texel = decode_beside(from, to, &bytes_[i * from.texel_bytes()]);
        encode_texel(to, texel, &result.bytes_[i * to.texel_bytes()]);
    }
    return result;
}

Difference compare(const HostImage& a, const HostImage& b, double tolerance, HostImage* map) {
    for (const HostImage* other : {&b, static_cast<const HostImage*>(map)}) {
        if (other != nullptr && !same_size(a.desc(), other->desc())) {
            fail(ErrorCode::invalid_argument, "the images differ in size: {} against {}", to_string(a.desc()),
                 to_string(other->desc()));
        }
    }
    const FormatInfo format_a = beside(format_info(a.desc().format), format_info(b.desc().format));
    const FormatInfo format_b = beside(format_info(b.desc().format), format_info(a.desc().format));
    const FormatInfo& format_map = map != nullptr ? format_info(map->desc().format) : format_a;
    Difference result{.texels = a.bytes().size() / format_a.texel_bytes()};
    double squares = 0;
    std::size_t worst = 0;
    bool opaque = true;
    for (std::size_t i = 0; i < result.texels; ++i) {
        Texel difference = decode_beside(format_a, format_b, &a.bytes()[i * format_a.texel_bytes()]);
        const Texel other = decode_beside(format_b, format_a, &b.bytes()[i * format_b.texel_bytes()]);
        opaque = opaque && difference[3] == 1 && other[3] == 1;
        std::ranges::transform(difference, other, difference.begin(), distance);
        for (const double channel : difference) squares += channel * channel;
        const double largest = std::ranges::max(difference);
        if (largest > tolerance) ++result.outliers;
        if (largest > result.largest) {
            result.largest = largest;
            worst = i;
        }
        if (map != nullptr) encode_texel(format_map, difference, &map->bytes()[i * format_map.texel_bytes()]);
    }
    std::uint32_t channels = std::max(format_a.channels, format_b.channels);
    if (channels == 4 && opaque) channels = 3;
    result.rms = std::sqrt(squares / static_cast<double>(result.texels * channels));
    result.worst = index_of(a.desc(), worst);
    return result;
}

}  // namespace texelink
