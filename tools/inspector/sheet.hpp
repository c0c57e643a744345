#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <optional>

#include "inspector/tensor.hpp"

namespace texelink::inspector {

/// Part of an image or a tensor laid flat: one slice of one level, many as tiles, a 1D array's rows, or a cube as a
/// cross or seen from inside.
class Sheet {
public:
    /// What `look` asks for beyond the image is clamped to it. With `tensor`, the image is its picture().
    Sheet(std::shared_ptr<const HostImage> image, const Look& look, std::shared_ptr<const TensorView> tensor = {});
    /// The same places with other values, such as differences. They are an image of floats, of size().
    [[nodiscard]] Sheet with_values(HostImage values, std::uint32_t channels) const;

    bool operator==(const Sheet&) const = default;

    [[nodiscard]] const HostImage& image() const { return *image_; }
    /// Null for an image.
    [[nodiscard]] const TensorView* tensor() const { return tensor_.get(); }
    [[nodiscard]] bool is_derived() const { return values_ != nullptr; }
    [[nodiscard]] std::uint32_t channels() const { return channels_; }
    [[nodiscard]] Extent size() const { return size_; }
    [[nodiscard]] std::uint32_t level() const { return level_; }
    [[nodiscard]] bool is_cross() const { return cube_ == CubeLayout::cross; }
    [[nodiscard]] bool is_look_around() const { return cube_ == CubeLayout::around; }
    [[nodiscard]] bool is_tiled() const { return columns_ > 1 && !is_cross(); }
    [[nodiscard]] bool is_list() const { return tensor_ && tensor_->is_list(); }
    /// The size of one slice, and how many are shown.
    [[nodiscard]] Extent cell() const { return cell_; }
    [[nodiscard]] std::uint32_t cell_count() const { return cells_; }
    /// What Look::layer calls a texel's slice.
    [[nodiscard]] std::uint32_t layer_of(TexelIndex texel) const;

    /// Empty beyond the edges, and in the gaps of a cross, of tiles or of a list.
    [[nodiscard]] std::optional<TexelIndex> texel_at(int x, int y) const;
    /// Empty if the texel is not on the sheet, and for a look around.
    [[nodiscard]] std::optional<std::array<int, 2>> place_of(TexelIndex texel) const;
    /// How many texels lie side by side from here on. 0 where there is none.
    [[nodiscard]] int run_at(int x, int y) const;
    /// At most run_at() of them. Without `curve`, sRGB codes are taken as plain unorm.
    void read(int x, int y, std::span<Texel> to, bool curve = true) const;
    /// There must be a texel.
    [[nodiscard]] Texel value_at(int x, int y) const;

    /// As one 2D image, in the format of its values.
    [[nodiscard]] std::shared_ptr<const HostImage> pixels() const;

private:
    std::shared_ptr<const HostImage> image_;
    std::shared_ptr<const TensorView> tensor_;
    std::shared_ptr<const HostImage> values_;
    std::uint32_t channels_;
    std::uint32_t level_;
    std::uint32_t slice_ = 0;  ///< The first that is shown.
    Extent cell_;
    std::uint32_t cells_ = 1;
    std::uint32_t columns_ = 1;
    Extent size_;
    CubeLayout cube_ = CubeLayout::face;
    std::array<float, 2> angles_{};
};

bool is_cube(const ImageDesc& desc);
/// How many values Look::layer can have.
std::uint32_t layer_choices(const ImageDesc& desc, std::uint32_t level);
std::span<const std::byte> bytes_at(const HostImage& image, TexelIndex texel);

/// Places of a sheet, up to but not including `right` and `bottom`.
struct Region {
    int left = 0;
    int top = 0;
    int right = 0;
    int bottom = 0;

    /// The part of a Look::region that lies on the sheet, or all of the sheet if none does.
    static Region of(const Sheet& sheet, std::array<int, 4> wanted = {});
    bool operator==(const Region&) const = default;
};

/// Calls `visit(x, y, values)` for short runs of texels that cover a region, in reading order.
template <class Visit>
void for_each_run(const Sheet& sheet, Region region, Visit visit, bool curve = true) {
    std::array<Texel, 256> values{};
    for (int y = region.top; y < region.bottom; ++y) {
        for (int x = region.left; x < region.right;) {
            const int count = std::min({sheet.run_at(x, y), region.right - x, static_cast<int>(values.size())});
            if (count > 0) {
                const std::span<Texel> run = std::span(values).first(static_cast<std::size_t>(count));
                sheet.read(x, y, run, curve);
                visit(x, y, run);
            }
            x += std::max(count, 1);
        }
    }
}

/// A 2D image of floats from a sheet's runs, each of which `change(x, y, values)` may alter first.
template <class Change>
HostImage floats_of(const Sheet& sheet, Change change) {
    HostImage image({.format = format_of(element_named("f32"), sheet.channels()), .extent = sheet.size()});
    for_each_run(sheet, Region::of(sheet), [&](int x, int y, std::span<Texel> run) {
        change(x, y, run);
        write_floats(run, image, static_cast<std::size_t>(y) * sheet.size().width + static_cast<std::size_t>(x));
    });
    return image;
}

}  // namespace texelink::inspector
