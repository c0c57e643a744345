#pragma once

#include <array>
#include <memory>
#include <optional>

#include "inspector/look.hpp"
#include "texelink/host_image.hpp"

namespace texelink::inspector {

struct Statistics {
    double lowest = 0;  ///< These three cover the finite values.
    double highest = 0;
    double mean = 0;
    std::size_t nan = 0;
    std::size_t infinite = 0;
    std::size_t negative = 0;
    std::size_t channels = 0;
    std::array<std::array<float, 96>, 3> histogram{};  ///< From lowest to highest, for up to three channels.
};

/// Part of an image laid flat: one slice of one level, a 1D array's rows, or a cube as a cross or seen from inside.
class Sheet {
public:
    /// What `look` asks for beyond the image is clamped to it.
    Sheet(std::shared_ptr<const HostImage> image, const Look& look);

    bool operator==(const Sheet&) const = default;

    [[nodiscard]] const HostImage& image() const { return *image_; }
    [[nodiscard]] Extent size() const;
    [[nodiscard]] bool is_cross() const { return cube_ == CubeLayout::cross; }
    [[nodiscard]] bool is_look_around() const { return cube_ == CubeLayout::around; }
    [[nodiscard]] std::optional<TexelIndex> texel_at(int x, int y) const;
    /// Empty if the texel is not on the sheet, and for a look around.
    [[nodiscard]] std::optional<std::array<int, 2>> place_of(TexelIndex texel) const;

    /// As one 2D image of the same format.
    [[nodiscard]] std::shared_ptr<const HostImage> pixels() const;
    /// With `minus`, a sheet of the same size, they are those of the absolute difference.
    [[nodiscard]] Statistics statistics(Channels channels, const std::optional<Sheet>& minus = {}) const;

private:
    [[nodiscard]] std::uint32_t slice_count() const;

    std::shared_ptr<const HostImage> image_;
    std::uint32_t level_;
    std::uint32_t slice_ = 0;  ///< The first that is shown.
    CubeLayout cube_ = CubeLayout::face;
    std::array<float, 2> angles_{};
};

bool is_cube(const ImageDesc& desc);
/// How many values Look::layer can have.
std::uint32_t layer_choices(const ImageDesc& desc, std::uint32_t level);
std::span<const std::byte> bytes_at(const HostImage& image, TexelIndex texel);

}  // namespace texelink::inspector
