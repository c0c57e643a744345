#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <vector>

#include "vulkan/functions.hpp"

namespace texelink::detail {

/// Commands that are recorded later. A render pass's barrier must come before it, but what the pass uses is known only
/// when its last draw has been asked for.
class CommandList {
public:
    /// `command` is a lambda of the Functions and a command buffer. It captures plain values, and no reference.
    template <class Command>
    void add(const Command& command) {
        const Step step = [](const std::byte* stored, const vulkan::Functions& vk, VkCommandBuffer commands) {
            read<Command>(stored)(vk, commands);
            return stored + sizeof(Command);
        };
        const std::size_t at = bytes_.size();
        bytes_.resize(at + sizeof(Step) + sizeof(Command));
        std::memcpy(&bytes_[at], static_cast<const void*>(&step), sizeof(Step));
        std::memcpy(&bytes_[at + sizeof(Step)], &command, sizeof(Command));
    }

    /// Records them all, and forgets them.
    void record(const vulkan::Functions& vk, VkCommandBuffer commands) {
        const std::byte* const end = bytes_.data() + bytes_.size();
        for (const std::byte* at = bytes_.data(); at != end;) at = read<Step>(at)(at + sizeof(Step), vk, commands);
        bytes_.clear();
    }

private:
    /// Records the command that is stored behind it, and returns where that ends.
    using Step = const std::byte* (*)(const std::byte*, const vulkan::Functions&, VkCommandBuffer);

    template <class T>
    static T read(const std::byte* stored) {
        std::array<std::byte, sizeof(T)> copy{};
        std::memcpy(copy.data(), stored, sizeof(T));
        return std::bit_cast<T>(copy);
    }

    std::vector<std::byte> bytes_;
};

}  // namespace texelink::detail
