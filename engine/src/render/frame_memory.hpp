#pragma once

// What frames use over and over, so that a steady one makes nothing.

#include <list>
#include <span>
#include <vector>

#include "vulkan/resources.hpp"

namespace texelink::detail {

inline constexpr std::uint32_t max_bindings = 16;

/// One frame's copies of bytes from the host, as vertices, as indices or as the source of a transfer.
class HostCopies {
public:
    struct Place {
        VkBuffer buffer;
        VkDeviceSize offset;
    };

    Place add(const vulkan::Device& device, std::span<const std::byte> bytes);
    /// Once the frame has run.
    void reset();

private:
    struct Block {
        vulkan::DeviceBuffer buffer;
        std::size_t size;
        std::size_t used = 0;
        unsigned idle_frames = 0;
    };

    std::vector<Block> blocks_;
    std::size_t current_ = 0;
};

/// One frame's descriptor sets.
class DescriptorSets {
public:
    VkDescriptorSet allocate(const vulkan::Device& device, VkDescriptorSetLayout layout);
    /// Once the frame has run.
    void reset(const vulkan::Device& device);

private:
    std::vector<vulkan::Owned<VkDescriptorPool>> pools_;
    std::size_t count_ = 0;
};

/// Images whose contents last only within a step, in the general layout.
class Temporaries {
public:
    struct Kind {
        VkFormat format;
        Shape shape;
        Extent extent;
        std::uint32_t layers;
        VkImageUsageFlags usage;
        VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
        std::size_t copy = 0;  ///< Tells apart several that one step needs.

        bool operator==(const Kind&) const = default;
    };
    struct Handles {
        VkImage image;
        VkImageView view;
    };

    /// A new one gets its layout in `commands`.
    Handles get(const vulkan::Device& device, VkCommandBuffer commands, const Kind& kind);
    /// As a frame begins. Frees those that have not been used for longer than a frame can be in flight.
    void age();

private:
    struct Entry {
        Kind kind;
        vulkan::DeviceImage image{};
        vulkan::Owned<VkImageView> view{};
        unsigned idle_frames = 0;
    };

    std::list<Entry> entries_;
};

}  // namespace texelink::detail
