#pragma once

/// @file
/// Video frames of two planes, such as NV12 and P010, read as RGB. Host code may include this too.

#include "texelink/texture.cuh"

namespace texelink {

/// The ITU-R recommendation whose weights made luma and chroma. BT.2020 is that of non-constant luminance.
enum class VideoMatrix : unsigned char { bt601, bt709, bt2020 };
/// In 8 bits, limited luma runs from 16 to 235 and limited chroma from 16 to 240. Full ones use every code.
enum class VideoRange : unsigned char { limited, full };

/// Where a chroma sample lies among the 2x2 luma samples that it stands for.
enum class ChromaSiting : unsigned char {
    left,      ///< On the left column, between the rows: MPEG-2, and the default of H.264 and HEVC.
    center,    ///< Amid all four: JPEG and MPEG-1.
    top_left,  ///< On the first: BT.2020 and BT.2100.
};

/// What a video stream says of its colours. The defaults are those of HD video.
struct VideoEncoding {
    VideoMatrix matrix = VideoMatrix::bt709;
    VideoRange range = VideoRange::limited;
    ChromaSiting siting = ChromaSiting::left;
    /// How many of the top bits of a 16-bit plane hold the sample: 10 for P010, 12 for P012, 16 for P016.
    unsigned char bits = 10;
};

/// The two planes of a frame. Either side may make one, from textures that give floats.
struct VideoFrame {
    Texture2D<> luma;  ///< r8_unorm or r16_unorm.
    /// rg8_unorm or rg16_unorm, with Cb first. Each side is luma's, or half of it rounded up. Its sampler's filter
    /// brings it to luma's size.
    Texture2D<> chroma;
    VideoEncoding encoding{};

    /// In luma texels.
    TEXELINK_HD int width() const { return luma.width(); }
    TEXELINK_HD int height() const { return luma.height(); }

#ifdef __CUDACC__
    /// Red, green and blue of a pixel, and an alpha of 1. They keep the stream's transfer curve and primaries, and are
    /// not clamped.
    TEXELINK_DEVICE float4 fetch(int2 at) const {
        return as_rgb(luma.fetch(at).x, chroma_at({static_cast<float>(at.x) + 0.5F, static_cast<float>(at.y) + 0.5F}));
    }

    /// The same, filtered at a point in the coordinates of luma's sampler.
    TEXELINK_DEVICE float4 sample(float2 at) const {
        const float2 unit = texels_per_unit(luma);
        return as_rgb(luma.sample(at).x, chroma_at({at.x * unit.x, at.y * unit.y}));
    }

private:
    TEXELINK_DEVICE static float2 texels_per_unit(const Texture2D<>& plane) {
        if (!plane.info.normalized) return {1, 1};
        return {static_cast<float>(plane.width()), static_cast<float>(plane.height())};
    }

    /// `at` counts luma texels.
    TEXELINK_DEVICE float4 chroma_at(float2 at) const {
        // A sample that lies on the first of its two luma samples is a quarter of its own width before their middle.
        const float shift_x = encoding.siting != ChromaSiting::center ? 0.25F : 0;
        const float shift_y = encoding.siting == ChromaSiting::top_left ? 0.25F : 0;
        if (chroma.width() < luma.width()) at.x = at.x / 2 + shift_x;
        if (chroma.height() < luma.height()) at.y = at.y / 2 + shift_y;
        const float2 unit = texels_per_unit(chroma);
        return chroma.sample({at.x / unit.x, at.y / unit.y});
    }

    /// The shares of red and of blue in luma.
    TEXELINK_DEVICE float2 weights() const {
        if (encoding.matrix == VideoMatrix::bt601) return {0.299F, 0.114F};
        return encoding.matrix == VideoMatrix::bt709 ? float2{0.2126F, 0.0722F} : float2{0.2627F, 0.0593F};
    }

    TEXELINK_DEVICE float4 as_rgb(float stored_luma, float4 stored_chroma) const {
        // Levels count steps of an 8-bit code, to which further bits add a fraction.
        const bool is_wide = detail::bits(luma.format()) == 16;
        const float levels = is_wide ? 65535.0F / 256 : 255;
        const float highest = is_wide ? 256 - exp2f(8 - static_cast<float>(encoding.bits)) : 255;
        const bool is_full = encoding.range == VideoRange::full;
        const float y = (stored_luma * levels - (is_full ? 0.0F : 16.0F)) * (1 / (is_full ? highest : 219));
        const float per_level = 1 / (is_full ? highest : 224);
        const float cb = (stored_chroma.x * levels - 128) * per_level;
        const float cr = (stored_chroma.y * levels - 128) * per_level;

        const float2 share = weights();
        const float red = y + 2 * (1 - share.x) * cr;
        const float blue = y + 2 * (1 - share.y) * cb;
        return {red, (y - share.x * red - share.y * blue) * (1 / (1 - share.x - share.y)), blue, 1};
    }
#endif
};

}  // namespace texelink
