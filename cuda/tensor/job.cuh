#pragma once

// What the host tells the kernels that convert between images and tensors. Each kernel serves every type, format and
// shape, and every choice in it is the same for all threads.

#include "texelink/image_info.cuh"
#include "texelink/narrow/values.cuh"

namespace texelink::tensor {

/// The `cpu` executor pays for each block, and every GPU's multiprocessor holds a whole number of these.
constexpr unsigned block_threads = 512;

/// How an element's bits are read.
enum class Code : unsigned { unsigned_integer, signed_integer, boolean, ieee, bf16, narrow };

enum class Resize : unsigned { none, nearest, linear };

/// What becomes of the linear light that a fetch from an sRGB image gives.
enum class Curve : unsigned { none, encode, encode_to_code };

/// For Values::pick.
constexpr unsigned pick_fill = 4;

/// Where a tensor's elements lie. Steps are in bytes, and a negative one wraps round.
struct Elements {
    unsigned first;  ///< From the lowest element to the one at the kernel's pointer.
    unsigned x_step;
    unsigned y_step;
    unsigned z_step;
    unsigned channel_step;
    unsigned channels;
    unsigned size;
    Code code;
    unsigned are_vectors;  ///< Whether one aligned access moves a texel's four.
    narrow::Info narrow;   ///< For Code::narrow. It has no name.
};

/// The threads run along the target, and each finds its place in the source.
struct Axis {
    unsigned target_size;
    unsigned source_size;
    float ratio;    ///< source_size / target_size
    float inverse;  ///< 1 / source_size
};

// NOLINTBEGIN(modernize-avoid-c-arrays): kernels have no std::array.
/// What happens to the four channels on the way.
struct Values {
    /// If not, integers go across as they are, held between `low` and `high`.
    unsigned are_floats;
    unsigned source_is_signed;
    int low;
    unsigned high;
    /// An integer stands for itself times the sum of these two, which has twice the precision of either.
    float unit;
    float unit_rest;
    /// In the order of the tensor's channels.
    unsigned is_scaled;
    float gain[4];
    float offset[4];
    /// For each of the target's channels, one of the source's, or else pick_fill for the bits in `fill`.
    unsigned is_reordered;
    unsigned pick[4];
    unsigned fill[4];
};
// NOLINTEND(modernize-avoid-c-arrays)

struct Job {
    unsigned long long image;  ///< A texture or a surface.
    unsigned geometry;
    unsigned first_slice;
    Axis x;
    Axis y;
    Resize resize;
    Elements elements;
    Values values;

    // For a texture.
    unsigned gives_integers;
    unsigned takes_texel_indices;  ///< Level 0 of a plain 2D image, unfiltered.
    float inverse_depth;
    Curve curve;

    // For a surface.
    unsigned format;
    unsigned texel_bytes;
    unsigned widened;  ///< As in ImageHandle.
};

}  // namespace texelink::tensor
