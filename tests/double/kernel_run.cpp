#include "double/kernel_run.hpp"

#include <algorithm>
#include <list>
#include <set>

#include "base/bits.hpp"
#include "base/sampler_rules.hpp"
#include "base/shapes.hpp"
#include "vulkan/resources.hpp"

namespace texelink::test::queue {
namespace {

constexpr VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;

bool has_flaw(DriverFlaw flaw) { return kernel_launch_double().flaw == flaw; }

Shape shape_of(VkImageViewType type) {
    switch (type) {
    case VK_IMAGE_VIEW_TYPE_1D: return Shape::d1;
    case VK_IMAGE_VIEW_TYPE_3D: return Shape::d3;
    case VK_IMAGE_VIEW_TYPE_1D_ARRAY: return Shape::d1_array;
    case VK_IMAGE_VIEW_TYPE_2D_ARRAY: return Shape::d2_array;
    case VK_IMAGE_VIEW_TYPE_CUBE: return Shape::cube;
    case VK_IMAGE_VIEW_TYPE_CUBE_ARRAY: return Shape::cube_array;
    default: return Shape::d2;
    }
}

/// What a view shows, as an image of its own.
ImageDesc describe(const VkImageViewCreateInfo& view, const VkImageCreateInfo& image) {
    const VkImageSubresourceRange& range = view.subresourceRange;
    const bool is_chroma = range.aspectMask == VK_IMAGE_ASPECT_PLANE_1_BIT;  // Of a 4:2:0 frame.
    const std::uint32_t shift = range.baseMipLevel + (is_chroma ? 1 : 0);
    const auto shrunk = [&](std::uint32_t size) { return std::max(size >> shift, 1U); };
    const Shape shape = shape_of(view.viewType);
    return {.format = view.format,
            .extent = {shrunk(image.extent.width), shrunk(image.extent.height), shrunk(image.extent.depth)},
            .shape = shape,
            .layers = range.layerCount / (info_of(shape).cube ? 6 : 1),
            .levels = range.levelCount,
            .name = "a view"};
}

/// Moves a view's texels between its image and the host.
class Texels {
public:
    Texels(Host& host, const VkImageViewCreateInfo& view, const ImageRecord& image)
        : host_(host), device_(host.device), view_(view), image_(image), desc_(describe(view, image.info)) {}

    /// The stored bytes, as a format that kernels can see.
    [[nodiscard]] HostImage raw() const {
        const vulkan::DeviceBuffer staging = make_staging(desc_);
        with_image([&](VkCommandBuffer commands) {
            device_.vk.CmdCopyImageToBuffer(commands, view_.image, general, staging.handle.get(), desc_.levels,
                                            regions().data());
        });
        ImageDesc plain = desc_;
        plain.format = is_packed(desc_.format) ? VK_FORMAT_R32_UINT : seen_format(desc_.format).format;
        HostImage texels(plain);
        copy_texels(desc_, staging.memory.mapped, packed_layouts(desc_), texels.bytes().data(), packed_layouts(plain));
        return texels;
    }

    /// The values that a sampler reads.
    [[nodiscard]] HostImage decoded() const {
        if (is_packed(desc_.format) || is_compressed(desc_.format)) return by_blit();
        HostImage texels = raw();
        if (desc_.format != VK_FORMAT_X8_D24_UNORM_PACK32 && desc_.format != VK_FORMAT_D24_UNORM_S8_UINT) return texels;
        for (std::size_t at = 0; at < texels.bytes().size(); at += 4) {
            const std::uint32_t code = read_bytes<std::uint32_t>(&texels.bytes()[at]) & 0xffffff;
            write_bytes(&texels.bytes()[at], static_cast<float>(code / 16777215.0));
        }
        return texels;
    }

    void write(const HostImage& texels) const {
        const vulkan::DeviceBuffer staging = make_staging(desc_);
        std::ranges::copy(texels.bytes(), staging.memory.mapped);
        with_image([&](VkCommandBuffer commands) {
            device_.vk.CmdCopyBufferToImage(commands, staging.handle.get(), view_.image, general, desc_.levels,
                                            regions().data());
        });
    }

private:
    [[nodiscard]] vulkan::DeviceBuffer make_staging(const ImageDesc& desc) const {
        return vulkan::create_buffer(device_, desc.packed_size(), 0, vulkan::Placement::mapped);
    }

    [[nodiscard]] std::vector<VkBufferImageCopy> regions() const {
        std::vector<VkBufferImageCopy> all = vulkan::packed_regions(desc_);
        for (VkBufferImageCopy& region : all) {
            region.imageSubresource.aspectMask = view_.subresourceRange.aspectMask;
            region.imageSubresource.mipLevel += view_.subresourceRange.baseMipLevel;
            region.imageSubresource.baseArrayLayer = view_.subresourceRange.baseArrayLayer;
        }
        return all;
    }

    /// Runs commands with the image in the general layout. The validation layer checks the one that it comes from.
    void with_image(const std::function<void(VkCommandBuffer)>& record) const {
        VkImageSubresourceRange range = view_.subresourceRange;
        const EngineFormat* format = find_engine_format(desc_.format);
        if (!is_depth(desc_.format)) range.aspectMask = VK_IMAGE_ASPECT_COLOR_BIT;
        if (format != nullptr && format->has_stencil) range.aspectMask |= VK_IMAGE_ASPECT_STENCIL_BIT;
        host_.run([&](VkCommandBuffer commands) {
            vulkan::transition(device_, commands, view_.image, range, {image_.layout, general});
            record(commands);
            vulkan::transition(device_, commands, view_.image, range, {general, image_.layout});
        });
    }

    /// By lavapipe's decoders, which share nothing with the library's.
    [[nodiscard]] HostImage by_blit() const {
        ImageDesc wide = desc_;
        wide.format = seen_format(desc_.format).format;
        wide.usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
        const vulkan::DeviceImage target = vulkan::create_image(device_, wide, vulkan::Placement::device);
        const vulkan::DeviceBuffer staging = make_staging(wide);
        const std::vector<VkBufferImageCopy> from = regions();
        const std::vector<VkBufferImageCopy> to = vulkan::packed_regions(wide);
        with_image([&](VkCommandBuffer commands) {
            vulkan::transition(device_, commands, target.handle.get(), vulkan::whole_range(wide),
                               {.from = VK_IMAGE_LAYOUT_UNDEFINED});
            for (std::size_t level = 0; level < to.size(); ++level) {
                const VkExtent3D size = to[level].imageExtent;
                const VkOffset3D end{static_cast<int>(size.width), static_cast<int>(size.height),
                                     static_cast<int>(size.depth)};
                const VkImageBlit blit{from[level].imageSubresource, {{}, end}, to[level].imageSubresource, {{}, end}};
                device_.vk.CmdBlitImage(commands, view_.image, general, target.handle.get(), general, 1, &blit,
                                        VK_FILTER_NEAREST);
            }
            device_.barrier(commands);
            device_.vk.CmdCopyImageToBuffer(commands, target.handle.get(), general, staging.handle.get(), wide.levels,
                                            to.data());
        });
        return {wide, std::span(staging.memory.mapped, wide.packed_size())};
    }

    Host& host_;
    const vulkan::Device& device_;
    const VkImageViewCreateInfo& view_;
    const ImageRecord& image_;
    ImageDesc desc_;
};

/// As Vulkan gives texels: red first, with an alpha of 1 where there is none, and then through the view's swizzle.
HostImage as_vulkan_samples(const HostImage& stored, VkComponentMapping swizzle) {
    const FormatInfo& from = format_info(stored.desc().format);
    const FormatInfo& to = *std::ranges::find_if(formats(), [&](const FormatInfo& one) {
        return one.channels == 4 && one.bits == from.bits && one.type == from.type && !one.bgra;
    });
    const std::array picks{swizzle.r, swizzle.g, swizzle.b, swizzle.a};
    if (&from == &to && picks == decltype(picks){}) return stored;

    ImageDesc desc = stored.desc();
    desc.format = to.format;
    HostImage sampled(desc);
    for (std::size_t i = 0; i < stored.bytes().size() / from.texel_bytes(); ++i) {
        const auto [r, g, b, a] = decode_texel(from, &stored.bytes()[i * from.texel_bytes()]);
        Texel value{r, g, b, a};
        for (std::size_t c = 0; c < 4; ++c) value[c] = std::array{value[c], 0.0, 1.0, r, g, b, a}.at(picks[c]);
        encode_texel(to, value, &sampled.bytes()[i * to.texel_bytes()]);
    }
    return sampled;
}

bool can_be_sampled(VkImageLayout layout) {
    constexpr std::array allowed{general, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL, VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL,
                                 VK_IMAGE_LAYOUT_DEPTH_STENCIL_READ_ONLY_OPTIMAL,
                                 VK_IMAGE_LAYOUT_DEPTH_READ_ONLY_OPTIMAL};
    return std::ranges::count(allowed, layout) > 0;
}

class Run {
public:
    Run(Host& host, const Objects& objects, cpu::Launch& launch) : host_(host), objects_(objects), launch_(launch) {}

    /// Binds what these bytes name. Small buffers are searched in turn, since they may be tables.
    void bind_all_in(std::span<const std::byte> bytes, bool are_arguments) {  // NOLINT(misc-no-recursion)
        constexpr std::size_t largest_table = 4096;
        for (std::size_t at = 0; at + 8 <= bytes.size(); at += 8) {
            const auto word = read_bytes<std::uint64_t>(&bytes[at]);
            const bool is_handle = word >= first_handle && word < objects_.next_handle;
            const bool is_address = word >= first_address && word < objects_.next_address;
            const std::uint64_t key = is_address ? word - word % address_spacing : word;
            if (!(is_handle || is_address) || !seen_.insert(key).second) continue;

            const auto handle = objects_.handles.find(key);
            const auto buffer =
                std::ranges::find(objects_.buffers, key, [](const auto& entry) { return entry.second.address; });
            if (handle != objects_.handles.end()) {
                bind_handle(static_cast<std::uint32_t>(key), handle->second);
            } else if (buffer != objects_.buffers.end()) {
                const std::span<const std::byte> contents = bind_buffer(buffer->first, buffer->second);
                if (contents.size() <= largest_table) bind_all_in(contents, false);
            } else {
                expect(!are_arguments, "a launch's views, samplers and buffers must live until it has run");
            }
        }
    }

    void write_back() {
        for (const auto& step : write_backs_) step();
    }

private:
    std::span<const std::byte> bind_buffer(VkBuffer buffer, const BufferRecord& record) {
        const vulkan::DeviceBuffer& staging =
            buffers_.emplace_back(vulkan::create_buffer(host_.device, record.size, 0, vulkan::Placement::mapped));
        const auto copy = [this, size = record.size](VkBuffer from, VkBuffer to) {
            const VkBufferCopy all{.size = size};
            host_.run([&](VkCommandBuffer commands) { host_.device.vk.CmdCopyBuffer(commands, from, to, 1, &all); });
        };
        copy(buffer, staging.handle.get());
        if (!has_flaw(DriverFlaw::pointers))
            write_backs_.emplace_back([copy, buffer, &staging] { copy(staging.handle.get(), buffer); });
        launch_.bindings.regions.push_back({record.address, record.size, staging.memory.mapped, true, "a buffer"});
        return {staging.memory.mapped, record.size};
    }

    void bind_handle(std::uint32_t value, const HandleRecord& handle) {
        const VkImageViewCreateInfo& view = objects_.views.at(handle.view).info;
        const auto image = objects_.images.find(view.image);
        if (!expect(image != objects_.images.end(), "a launch's images must live until it has run")) return;
        const VkImageLayout layout = image->second.layout;
        const Texels texels(host_, view, image->second);
        if (handle.sampler == VK_NULL_HANDLE) {
            if (expect(layout == general, "a surface must be in the general layout")) bind_surface(value, texels);
            return;
        }
        if (!expect(can_be_sampled(layout), "a texture must be in a layout that can be sampled")) return;
        HostImage& sampled = images_.emplace_back(as_vulkan_samples(
            texels.decoded(), has_flaw(DriverFlaw::swizzles) ? VkComponentMapping{} : view.components));
        if (has_flaw(DriverFlaw::fetches)) std::ranges::reverse(sampled.bytes());
        Sampler sampler = objects_.samplers.at(handle.sampler);
        if (has_flaw(DriverFlaw::filters)) sampler.filter = Filter::point;
        const cpu::ImageMemory& memory = memory_of(sampled);
        launch_.bindings.textures.push_back(
            {value, {memory, hardware_sampler(sampler, *memory.format, memory.geometry)}});
    }

    void bind_surface(std::uint32_t value, const Texels& texels) {
        HostImage& stored = images_.emplace_back(texels.raw());
        if (has_flaw(DriverFlaw::surface_loads)) std::ranges::fill(stored.bytes(), std::byte{0});
        launch_.bindings.surfaces.push_back({value, {&memory_of(stored), 0, true}});
        if (has_flaw(DriverFlaw::surface_stores)) return;
        write_backs_.emplace_back([texels, &stored, before = stored] {
            if (!std::ranges::equal(stored.bytes(), before.bytes())) texels.write(stored);
        });
    }

    const cpu::ImageMemory& memory_of(HostImage& image) {
        return memories_.emplace_back(image.desc(), image.bytes().data(), packed_layouts(image.desc()));
    }

    Host& host_;
    const Objects& objects_;
    cpu::Launch& launch_;
    std::set<std::uint64_t> seen_;
    std::list<vulkan::DeviceBuffer> buffers_;
    std::list<HostImage> images_;
    std::list<cpu::ImageMemory> memories_;
    std::vector<std::function<void()>> write_backs_;
};

}  // namespace

Host::Host(PFN_vkGetInstanceProcAddr loader, const ApplicationDevice& application)
    : options{.vulkan_loader = loader},
      instance(options, &application),
      device(instance, instance.adapter(application.vulkan.physical_device), &application),
      submitter(device) {}

void Host::run(const std::function<void(VkCommandBuffer)>& record) {
    vulkan::Recording recording(submitter);
    device.barrier(recording.get());
    record(recording.get());
    device.barrier(recording.get());
    if (!submitter.progress().wait(recording.submit(), std::chrono::minutes(1)))
        throw Error(ErrorCode::timeout, "the commands before a launch did not end");
}

void run_launch(Host& host, const Objects& objects, cpu::LoadedModule& module, cpu::Launch launch) {
    Run run(host, objects, launch);
    run.bind_all_in(launch.arguments, true);
    module.bind(launch.bindings);
    launch.timeout = host.options.timeout;
    host.machine.run(launch);
    run.write_back();
}

}  // namespace texelink::test::queue
