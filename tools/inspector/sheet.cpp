#include "inspector/sheet.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace texelink::inspector {
namespace {

/// The column and row of each face.
constexpr std::array<std::array<int, 2>, 6> cross_cells{{{2, 1}, {0, 1}, {1, 0}, {1, 2}, {1, 1}, {3, 1}}};
constexpr Extent around_size{640, 480};

std::uint32_t limited(int wanted, std::uint32_t count) {
    return std::min(static_cast<std::uint32_t>(wanted), count - 1);
}

/// With Vulkan's and CUDA's faces, seen from inside.
TexelIndex texel_towards(double x, double y, double z, std::uint32_t side) {
    const double major = std::max({std::fabs(x), std::fabs(y), std::fabs(z)});
    const auto on = [&](std::uint32_t face, double s, double t) {
        const auto index = [&](double along) {
            return limited(static_cast<int>((along / major + 1) / 2 * side), side);
        };
        return TexelIndex{index(s), index(t), face};
    };
    if (std::fabs(z) == major) return z > 0 ? on(4, x, -y) : on(5, -x, -y);
    if (std::fabs(y) == major) return y > 0 ? on(2, x, z) : on(3, x, -z);
    return x > 0 ? on(0, -z, -y) : on(1, z, -y);
}

/// Empty in the corners of a cross. As on the canvas, two NaNs or two equal infinities do not differ.
std::optional<Texel> difference_at(const Sheet& first, const Sheet& second, int x, int y) {
    const std::optional<TexelIndex> one = first.texel_at(x, y);
    const std::optional<TexelIndex> other = second.texel_at(x, y);
    if (!one || !other) return std::nullopt;
    const Texel a = first.image().get(*one);
    const Texel b = second.image().get(*other);
    Texel apart{};
    for (std::size_t c = 0; c < apart.size(); ++c) {
        const bool same = a[c] == b[c] || (std::isnan(a[c]) && std::isnan(b[c]));
        apart[c] = same ? 0 : std::fabs(a[c] - b[c]);
    }
    return apart;
}

}  // namespace

bool is_cube(const ImageDesc& desc) { return desc.shape == Shape::cube || desc.shape == Shape::cube_array; }

std::uint32_t layer_choices(const ImageDesc& desc, std::uint32_t level) {
    return desc.shape == Shape::d1_array ? 1 : desc.slice_count(level) / (is_cube(desc) ? 6 : 1);
}

std::span<const std::byte> bytes_at(const HostImage& image, TexelIndex texel) {
    const Extent size = image.desc().level_extent(texel.level);
    const std::size_t bytes = format_info(image.desc().format).texel_bytes();
    const std::size_t index = (std::size_t{texel.slice} * size.height + texel.y) * size.width + texel.x;
    return image.bytes().subspan(image.desc().level_offset(texel.level) + index * bytes, bytes);
}

Sheet::Sheet(std::shared_ptr<const HostImage> image, const Look& look)
    : image_(std::move(image)), level_(limited(look.level, image_->desc().levels)) {
    slice_ = limited(look.layer, layer_choices(image_->desc(), level_));
    if (!is_cube(image_->desc())) return;
    cube_ = look.cube;
    slice_ = 6 * slice_ + (cube_ == CubeLayout::face ? limited(look.face, 6) : 0);
    if (is_look_around()) angles_ = {look.yaw * 0.017453292F, look.pitch * 0.017453292F};
}

std::uint32_t Sheet::slice_count() const {
    if (image_->desc().shape == Shape::d1_array) return image_->desc().layers;
    return cube_ == CubeLayout::face ? 1 : 6;
}

Extent Sheet::size() const {
    const Extent level = image_->desc().level_extent(level_);
    if (is_look_around()) return around_size;
    return is_cross() ? Extent{4 * level.width, 3 * level.height} : Extent{level.width, level.height * slice_count()};
}

std::optional<TexelIndex> Sheet::texel_at(int x, int y) const {
    const Extent level = image_->desc().level_extent(level_);
    const auto across = static_cast<std::uint32_t>(x);
    const auto down = static_cast<std::uint32_t>(y);
    if (across >= size().width || down >= size().height) return std::nullopt;
    if (is_look_around()) {
        const auto [yaw, pitch] = angles_;
        const double right = (2.0 * x + 1 - around_size.width) / around_size.height * 0.8;
        const double up = (around_size.height - 2.0 * y - 1) / around_size.height * 0.8;
        const double ahead = std::cos(pitch) - up * std::sin(pitch);
        const TexelIndex texel =
            texel_towards(right * std::cos(yaw) + ahead * std::sin(yaw), std::sin(pitch) + up * std::cos(pitch),
                          ahead * std::cos(yaw) - right * std::sin(yaw), level.width);
        return TexelIndex{texel.x, texel.y, slice_ + texel.slice, level_};
    }
    std::uint32_t slice = down / level.height;
    if (is_cross()) {
        const std::array cell{static_cast<int>(across / level.width), static_cast<int>(slice)};
        slice = static_cast<std::uint32_t>(std::ranges::find(cross_cells, cell) - cross_cells.begin());
    }
    if (slice >= slice_count()) return std::nullopt;
    return TexelIndex{across % level.width, down % level.height, slice_ + slice, level_};
}

std::optional<std::array<int, 2>> Sheet::place_of(TexelIndex texel) const {
    const std::uint32_t slice = texel.slice - slice_;
    if (texel.level != level_ || slice >= slice_count() || is_look_around()) return std::nullopt;
    const Extent level = image_->desc().level_extent(level_);
    const auto [column, row] = is_cross() ? cross_cells.at(slice) : std::array{0, static_cast<int>(slice)};
    return std::array{column * static_cast<int>(level.width) + static_cast<int>(texel.x),
                      row * static_cast<int>(level.height) + static_cast<int>(texel.y)};
}

std::shared_ptr<const HostImage> Sheet::pixels() const {
    const ImageDesc& desc = image_->desc();
    if (desc.shape == Shape::d2 && desc.levels == 1) return image_;
    auto flat = std::make_shared<HostImage>(ImageDesc{.format = desc.format, .extent = size()});
    const std::size_t texel_bytes = format_info(desc.format).texel_bytes();
    const std::size_t first = desc.level_offset(level_);
    const Extent level = desc.level_extent(level_);
    const std::uint32_t run = is_look_around() ? 1 : level.width;
    for (std::size_t index = 0; index * texel_bytes < flat->bytes().size(); index += run) {
        const auto texel = texel_at(static_cast<int>(index % flat->desc().extent.width),
                                    static_cast<int>(index / flat->desc().extent.width));
        if (!texel) continue;
        const std::size_t from = (std::size_t{texel->slice} * level.height + texel->y) * level.width + texel->x;
        std::memcpy(&flat->bytes()[index * texel_bytes], &image_->bytes()[first + from * texel_bytes],
                    run * texel_bytes);
    }
    return flat;
}

Statistics Sheet::statistics(Channels channels, const std::optional<Sheet>& minus) const {
    const FormatInfo& format = format_info(image_->desc().format);
    const Extent level = image_->desc().level_extent(level_);
    const Extent flat = size();
    const std::size_t texels =
        minus ? std::size_t{flat.width} * flat.height : std::size_t{level.width} * level.height * slice_count();
    const std::byte* start = bytes_at(*image_, {0, 0, slice_, level_}).data();
    const auto value_at = [&](std::size_t i) -> std::optional<Texel> {
        if (!minus) return decode_texel(format, start + i * format.texel_bytes());
        return difference_at(*this, *minus, static_cast<int>(i % flat.width), static_cast<int>(i / flat.width));
    };
    const std::size_t first = channels == Channels::rgb ? 0 : static_cast<std::size_t>(channels) - 1;
    const std::size_t count = channels == Channels::rgb ? std::min(format.channels, 3U) : 1;
    const auto for_each = [&](std::size_t stride, auto visit) {
        for (std::size_t i = 0; i < texels; i += stride) {
            const std::optional<Texel> texel = value_at(i);
            for (std::size_t c = 0; texel && c < count; ++c) visit(c, (*texel)[first + c]);
        }
    };

    Statistics found{.lowest = HUGE_VAL, .highest = -HUGE_VAL, .channels = count};
    std::size_t finite = 0;
    for_each(1, [&](std::size_t, double value) {
        if (value < 0) ++found.negative;
        if (!std::isfinite(value)) {
            if (std::isnan(value)) ++found.nan;
            if (std::isinf(value)) ++found.infinite;
            return;
        }
        found.lowest = std::min(found.lowest, value);
        found.highest = std::max(found.highest, value);
        found.mean += value;
        ++finite;
    });
    if (finite == 0) found.lowest = found.highest = 0;
    found.mean /= static_cast<double>(std::max<std::size_t>(finite, 1));
    // An odd stride, so that it does not keep to a few columns.
    for_each(texels >> 17 | 1, [&](std::size_t c, double value) {
        const double share = (value - found.lowest) / std::max(found.highest - found.lowest, 1e-300);
        auto& bins = found.histogram.at(c);
        if (std::isfinite(value))
            ++bins.at(std::min(static_cast<std::size_t>(share * static_cast<double>(bins.size())), bins.size() - 1));
    });
    return found;
}

}  // namespace texelink::inspector
