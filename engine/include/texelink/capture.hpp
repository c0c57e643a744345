#pragma once

/// @file
/// A record of one launch, which can be run again or explained.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "texelink/host_image.hpp"
#include "texelink/launch.hpp"
#include "texelink/sampler.hpp"

namespace texelink {

/// A launch with all that it could reach, as it was just before. It needs no context, and outlives the one it came
/// from.
struct Capture {
    /// A texture object, by the handle that the kernel was given.
    struct TextureEntry {
        std::uint64_t handle = 0;
        Sampler sampler{};
    };
    /// A surface object, by the handle that the kernel was given.
    struct SurfaceEntry {
        std::uint64_t handle = 0;
        std::uint32_t level = 0;
    };
    /// A buffer's texture object.
    struct LinearTextureEntry {
        std::uint64_t handle = 0;
        VkFormat format = VK_FORMAT_UNDEFINED;
        bool read_element = false;
    };
    /// An image of the pass, with all its handles.
    struct ImageEntry {
        HostImage contents;
        bool writable = false;
        std::vector<TextureEntry> textures{};
        std::vector<SurfaceEntry> surfaces{};
    };
    /// A buffer of the pass, and the address at which kernels saw it.
    struct BufferEntry {
        std::string name;
        std::vector<std::byte> contents;
        bool writable = false;
        std::uint64_t address = 0;
        std::vector<LinearTextureEntry> textures{};
    };
    /// One of the module's `__constant__` or `__device__` variables.
    struct VariableEntry {
        std::string name;
        std::vector<std::byte> contents;
    };

    std::string ptx;
    std::string module = "captured PTX";  ///< Its name in messages.
    std::string kernel;                   ///< The name in the PTX.
    LaunchConfig config{};
    std::vector<std::byte> arguments{};  ///< Laid out as the kernel's parameters.
    std::vector<ImageEntry> images{};    ///< Images and buffers each keep the order in which the pass lists them.
    std::vector<BufferEntry> buffers{};
    std::vector<VariableEntry> variables{};
    std::vector<TextureEntry> samplers{};  ///< Separate samplers of independent-mode PTX.

    /// Runs the launch on the `cpu` executor, whichever it came from, and returns the state after it.
    [[nodiscard]] Capture replay(std::chrono::duration<double> timeout = std::chrono::seconds(60)) const;
};

}  // namespace texelink
