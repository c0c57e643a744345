#include "render/frame_memory.hpp"

#include <algorithm>
#include <array>

#include "base/bits.hpp"

namespace texelink::detail {
namespace {

constexpr std::uint32_t sets_per_pool = 64;

}  // namespace

HostCopies::Place HostCopies::add(const vulkan::Device& device, std::span<const std::byte> bytes) {
    const auto size = round_up<std::size_t>(std::max<std::size_t>(bytes.size(), 1), 16);
    while (current_ < blocks_.size() && blocks_[current_].size - blocks_[current_].used < size) ++current_;
    if (current_ == blocks_.size()) {
        // Blocks double up to 16 MiB. One for a larger copy leaves that a little room to grow.
        const std::size_t usual = std::size_t{1} << std::min<std::size_t>(16 + blocks_.size(), 24);
        const std::size_t capacity = std::max(usual, size + size / 8);
        constexpr VkBufferUsageFlags usage = VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT;
        blocks_.push_back({vulkan::create_buffer(device, capacity, usage, vulkan::Placement::mapped), capacity});
    }
    Block& block = blocks_[current_];
    const Place place{block.buffer.handle.get(), block.used};
    std::ranges::copy(bytes, block.buffer.memory.mapped + block.used);
    block.used += size;
    return place;
}

void HostCopies::reset() {
    constexpr unsigned most_idle_frames = 16;
    for (Block& block : blocks_) {
        block.idle_frames = block.used == 0 ? block.idle_frames + 1 : 0;
        block.used = 0;
    }
    std::erase_if(blocks_, [](const Block& block) { return block.idle_frames > most_idle_frames; });
    current_ = 0;
}

VkDescriptorSet DescriptorSets::allocate(const vulkan::Device& device, VkDescriptorSetLayout layout) {
    const std::size_t pool = count_ / sets_per_pool;
    if (pool == pools_.size()) {
        constexpr std::uint32_t count = sets_per_pool * max_bindings;
        constexpr auto sizes = std::to_array<VkDescriptorPoolSize>({{VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, count},
                                                                    {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, count},
                                                                    {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, count},
                                                                    {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, count}});
        const VkDescriptorPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                              .maxSets = sets_per_pool,
                                              .poolSizeCount = sizes.size(),
                                              .pPoolSizes = sizes.data()};
        pools_.push_back(device.create(device.vk.CreateDescriptorPool, device.vk.DestroyDescriptorPool, info,
                                       "vkCreateDescriptorPool"));
    }
    const VkDescriptorSetAllocateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                           .descriptorPool = pools_[pool].get(),
                                           .descriptorSetCount = 1,
                                           .pSetLayouts = &layout};
    VkDescriptorSet set = VK_NULL_HANDLE;
    vulkan::check(device.vk.AllocateDescriptorSets(device.handle(), &info, &set), "vkAllocateDescriptorSets");
    ++count_;
    return set;
}

void DescriptorSets::reset(const vulkan::Device& device) {
    for (std::size_t pool = 0; pool * sets_per_pool < count_; ++pool)
        device.vk.ResetDescriptorPool(device.handle(), pools_[pool].get(), 0);
    count_ = 0;
}

Temporaries::Handles Temporaries::get(const vulkan::Device& device, VkCommandBuffer commands, const Kind& kind) {
    auto found = std::ranges::find(entries_, kind, &Entry::kind);
    if (found == entries_.end()) {
        const ImageDesc desc{.format = kind.format,
                             .extent = kind.extent,
                             .shape = kind.shape,
                             .layers = kind.layers,
                             .usage = kind.usage};
        VkImageCreateInfo info = vulkan::recipe_for(device, desc).info;
        info.samples = kind.samples;
        Entry made{kind, vulkan::create_image(device, info, vulkan::Placement::device)};
        made.view = vulkan::create_view(device, desc, made.image.handle.get());
        found = entries_.insert(entries_.end(), std::move(made));
        vulkan::transition(device, commands, found->image.handle.get(), vulkan::whole_range(desc),
                           {.from = VK_IMAGE_LAYOUT_UNDEFINED});
    }
    found->idle_frames = 0;
    return {found->image.handle.get(), found->view.get()};
}

void Temporaries::age() {
    constexpr unsigned most_idle_frames = 4;
    for (Entry& entry : entries_) ++entry.idle_frames;
    std::erase_if(entries_, [](const Entry& entry) { return entry.idle_frames > most_idle_frames; });
}

}  // namespace texelink::detail
