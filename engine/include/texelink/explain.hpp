#pragma once

/// @file
/// What one thread of a captured launch did with images and buffers, stage by stage, on the `cpu` executor.

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "texelink/capture.hpp"

namespace texelink {

/// One texel that an access read or wrote.
struct Tap {
    std::optional<TexelIndex> texel;  ///< Empty for the border, or for a surface access that was dropped.
    double weight = 1;                ///< A multiple of 1/256; 1 where nothing is blended.
    Texel value{};                    ///< As decode_texel() gives it.
};

/// What a load or an atomic got from a buffer or from one of the module's variables.
struct BufferRead {
    std::uint64_t offset = 0;  ///< In bytes.
    std::vector<std::byte> bytes{};
    std::vector<double> values{};  ///< The bytes as the instruction's type.
};

/// One instruction's access to an image or a buffer, with the result of each stage.
struct ImageAccess {
    /// `load` and `store` are a surface's, and `read` is by pointer.
    enum class Kind { sample, fetch, gather, load, store, read };

    /// The two texels that a filter reads along one axis, after addressing. -1 is the border, or on a seamless cube
    /// the next face; a point sample reads `first` alone.
    struct Axis {
        double position = 0;  ///< Before addressing, in texels of the first level that is read.
        int first = 0;
        int second = 0;
        double fraction = 0;  ///< The second one's share.
    };

    Kind kind = Kind::sample;
    std::string instruction;
    std::string source;                 ///< The file and line.
    std::optional<std::size_t> image;   ///< Into Capture::images; empty for a buffer or a variable.
    std::string image_name;             ///< Or that of the buffer or variable.
    std::vector<double> coordinates{};  ///< As the kernel gave them, but with a surface's x in texels.
    std::optional<std::uint32_t> layer{};
    std::optional<std::uint32_t> face{};
    double level = 0;
    std::optional<Sampler> sampler{};  ///< Empty for a surface.
    std::vector<Axis> axes{};          ///< For a sample or gather.
    std::vector<Tap> taps{};
    Texel value{};  ///< What a texture instruction returned, in the kernel's order; or what was loaded or stored.
    std::optional<BufferRead> read{};  ///< For Kind::read, which has no coordinates, taps or value.
};

/// The thread that wrote a texel, and all its accesses in order.
struct Explanation {
    std::string kernel;
    Dim3 block;
    Dim3 thread;
    std::vector<ImageAccess> accesses{};
    std::size_t omitted = 0;  ///< Those past the first thousand, other than the last.
    Texel result{};           ///< The texel that was asked about, once the thread's block has ended.
};

/// Replays the block of the thread that stores to a texel of `capture.images[image]`. Empty if none does; one of them
/// if several do. Throws the launch's fault, if it meets one.
std::optional<Explanation> explain(const Capture& capture, std::size_t image, TexelIndex texel,
                                   std::chrono::duration<double> timeout = std::chrono::seconds(60));

/// Such as "(3, 4) level 1", or "border".
std::string place_text(const ImageAccess& access, const Tap& tap);
/// A few lines for each access.
std::string to_string(const ImageAccess& access);
std::string to_string(const Explanation& explanation);

}  // namespace texelink
