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

Sheet::Sheet(std::shared_ptr<const HostImage> image, const Look& look, std::shared_ptr<const TensorView> tensor)
    : image_(std::move(image)),
      tensor_(std::move(tensor)),
      channels_(tensor_ ? tensor_->channels() : format_info(image_->desc().format).channels),
      level_(limited(look.level, image_->desc().levels)),
      cell_{image_->desc().level_extent(level_).width, image_->desc().level_extent(level_).height} {
    const ImageDesc& desc = image_->desc();
    const std::uint32_t layers = layer_choices(desc, level_);
    slice_ = limited(std::max(look.layer - static_cast<int>(tensor_ ? tensor_->first_layer() : 0), 0), layers);
    if (is_cube(desc)) {
        cube_ = look.cube;
        slice_ = 6 * slice_ + (cube_ == CubeLayout::face ? limited(look.face, 6) : 0);
        cells_ = cube_ == CubeLayout::face ? 1 : 6;
        columns_ = is_cross() ? 4 : 1;
    } else if (desc.shape == Shape::d1_array) {
        cells_ = desc.layers;
    } else if (look.view == Arrangement::tiles) {
        slice_ -= slice_ % most_tiles(cell_);
        cells_ = std::min(most_tiles(cell_), layers - slice_);
        columns_ = static_cast<std::uint32_t>(std::ceil(std::sqrt(cells_)));
    }
    const std::uint32_t rows = is_cross() ? 3 : (cells_ + columns_ - 1) / columns_;
    size_ = is_look_around() ? around_size : Extent{columns_ * cell_.width, rows * cell_.height};
    if (is_look_around()) angles_ = {look.yaw * 0.017453292F, look.pitch * 0.017453292F};
}

Sheet Sheet::with_values(HostImage values, std::uint32_t channels) const {
    Sheet changed = *this;
    changed.values_ = std::make_shared<const HostImage>(std::move(values));
    changed.channels_ = channels;
    return changed;
}

std::uint32_t Sheet::layer_of(TexelIndex texel) const {
    return tensor_ ? tensor_->first_layer() + texel.slice : texel.slice / (is_cube(image_->desc()) ? 6 : 1);
}

std::optional<TexelIndex> Sheet::texel_at(int x, int y) const {
    const auto across = static_cast<std::uint32_t>(x);
    const auto down = static_cast<std::uint32_t>(y);
    if (across >= size_.width || down >= size_.height) return std::nullopt;
    if (is_look_around()) {
        const auto [yaw, pitch] = angles_;
        const double right = (2.0 * x + 1 - around_size.width) / around_size.height * 0.8;
        const double up = (around_size.height - 2.0 * y - 1) / around_size.height * 0.8;
        const double ahead = std::cos(pitch) - up * std::sin(pitch);
        const TexelIndex texel =
            texel_towards(right * std::cos(yaw) + ahead * std::sin(yaw), std::sin(pitch) + up * std::cos(pitch),
                          ahead * std::cos(yaw) - right * std::sin(yaw), cell_.width);
        return TexelIndex{texel.x, texel.y, slice_ + texel.slice, level_};
    }
    if (is_list() && std::size_t{down} * size_.width + across >= tensor_->texel_count()) return std::nullopt;
    std::uint32_t slice = down / cell_.height * columns_ + across / cell_.width;
    if (is_cross()) {
        const std::array cell{static_cast<int>(slice % columns_), static_cast<int>(slice / columns_)};
        slice = static_cast<std::uint32_t>(std::ranges::find(cross_cells, cell) - cross_cells.begin());
    }
    if (slice >= cells_) return std::nullopt;
    return TexelIndex{across % cell_.width, down % cell_.height, slice_ + slice, level_};
}

std::optional<std::array<int, 2>> Sheet::place_of(TexelIndex texel) const {
    const std::uint32_t slice = texel.slice - slice_;
    if (texel.level != level_ || slice >= cells_ || is_look_around()) return std::nullopt;
    const auto [column, row] = is_cross()
                                   ? cross_cells.at(slice)
                                   : std::array{static_cast<int>(slice % columns_), static_cast<int>(slice / columns_)};
    return std::array{column * static_cast<int>(cell_.width) + static_cast<int>(texel.x),
                      row * static_cast<int>(cell_.height) + static_cast<int>(texel.y)};
}

int Sheet::run_at(int x, int y) const {
    const std::optional<TexelIndex> texel = texel_at(x, y);
    if (!texel) return 0;
    if (is_look_around()) return 1;
    std::size_t width = cell_.width;
    if (is_list()) width = std::min(width, tensor_->texel_count() - texel->y * width);
    return static_cast<int>(width - texel->x);
}

void Sheet::read(int x, int y, std::span<Texel> to, bool curve) const {
    if (tensor_ && !values_) {
        tensor_->read(*texel_at(x, y), to);
        return;
    }
    const HostImage& from = values_ ? *values_ : *image_;
    const TexelIndex first =
        values_ ? TexelIndex{static_cast<std::uint32_t>(x), static_cast<std::uint32_t>(y)} : *texel_at(x, y);
    read_texels(format_info(from.desc().format), bytes_at(from, first).data(), to, curve);
}

Texel Sheet::value_at(int x, int y) const {
    Texel value{};
    read(x, y, {&value, 1});
    return value;
}

std::shared_ptr<const HostImage> Sheet::pixels() const {
    const ImageDesc& desc = image_->desc();
    if (values_) return values_;
    if (desc.shape == Shape::d2 && desc.levels == 1) return image_;
    auto flat = std::make_shared<HostImage>(ImageDesc{.format = desc.format, .extent = size_});
    const std::size_t texel_bytes = format_info(desc.format).texel_bytes();
    const std::uint32_t run = is_look_around() ? 1 : cell_.width;
    for (std::size_t index = 0; index * texel_bytes < flat->bytes().size(); index += run) {
        if (const auto texel = texel_at(static_cast<int>(index % size_.width), static_cast<int>(index / size_.width)))
            std::memcpy(&flat->bytes()[index * texel_bytes], bytes_at(*image_, *texel).data(), run * texel_bytes);
    }
    return flat;
}

Region Region::of(const Sheet& sheet, std::array<int, 4> wanted) {
    const auto width = static_cast<int>(sheet.size().width);
    const auto height = static_cast<int>(sheet.size().height);
    const auto [x, y, across, down] = wanted;
    if (x >= width || y >= height || across == 0 || down == 0) return {0, 0, width, height};
    return {x, y, x + std::min(across, width - x), y + std::min(down, height - y)};
}

}  // namespace texelink::inspector
