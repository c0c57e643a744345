#include "texelink/image.hpp"

#include "base/fail.hpp"
#include "base/shapes.hpp"
#include "base/texel_codes.hpp"
#include "interop/core.hpp"
#include "interop/in_queue/queue_link.hpp"
#include "interop/placement.hpp"
#include "interop/stand_in.hpp"

namespace texelink {
namespace {

using detail::Access;

ImageHandle handle_of(const ImageDesc& desc, std::uint64_t handle, std::uint32_t level, std::uint32_t levels,
                      const Sampler& sampler) {
    const Extent size = desc.level_extent(level);
    const FormatInfo& format = seen_format(desc.format);
    return {.handle = handle,
            .width = size.width,
            .height = size.height,
            .depth = size.depth,
            .layers = static_cast<std::uint16_t>(desc.layers),
            .levels = static_cast<std::uint8_t>(levels),
            .geometry = geometry_of(desc.shape),
            .format = device_format(format),
            .element = element_of(format, sampler.read_element),
            .normalized = sampler.normalized};
}

/// A large image that the host can reach is copied in place, which saves as much memory again.
bool copies_in_place(const detail::ImageState& state) {
    return state.image.memory.mapped != nullptr && state.desc.packed_size() > (16U << 20);
}

/// Waits for the work submitted so far, and returns where the texels lie in the mapped memory.
std::vector<LevelLayout> settle(detail::ImageState& state, detail::Effect effect, std::string_view action) {
    detail::Core& core = state.core;
    state.order_use_now(effect, action);
    core.loss.require_alive();
    vulkan::Recording recording(core.devices.submitter);
    core.devices.device.barrier(recording.get());
    core.queue().wait(recording.submit());
    return vulkan::linear_layouts(core.devices.device, state.desc, state.image.handle.get());
}

void require_one_sample(const detail::ImageState& state, std::string_view action) {
    if (state.samples != VK_SAMPLE_COUNT_1_BIT)
        fail(ErrorCode::invalid_argument, "{} cannot be {}: it is multisampled", state.label, action);
}

}  // namespace

namespace detail {

std::string label_for(const ImageDesc& desc) {
    return desc.name.empty() ? fmt::format("the {} image", to_string(desc)) : fmt::format("image '{}'", desc.name);
}

ImageDesc host_desc(const ImageDesc& desc, VkFormat format) {
    return {.format = format,
            .extent = desc.extent,
            .shape = desc.shape,
            .layers = desc.layers,
            .levels = desc.levels,
            .name = desc.name};
}

VkImageView ImageState::whole_view() {
    if (!view) view = vulkan::create_view(core.devices.device, desc, image.handle.get());
    return view.get();
}

VkImageView ImageState::part_view(const vulkan::ViewRange& range) {
    vulkan::Owned<VkImageView>& part = part_views[range];
    if (!part) part = vulkan::create_view(core.devices.device, desc, image.handle.get(), range);
    return part.get();
}

VkImageView ImageState::slice_view(std::uint32_t level, std::uint32_t slice, std::uint32_t count) {
    const std::uint64_t last = std::uint64_t{slice} + count - 1;
    if (level >= desc.levels || last >= desc.slice_count(level))
        fail(ErrorCode::invalid_argument, "{} ({}) has no slice {} in level {}", label, to_string(desc), last, level);
    if (desc.shape == Shape::d3 && (desc.usage & VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT) == 0) {
        fail(ErrorCode::invalid_argument,
             "to render into {}, create it with VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT in its usage", label);
    }
    const bool is_row = info_of(desc.shape).axes == 1;
    const Shape one = is_row ? Shape::d1 : Shape::d2;
    const Shape many = is_row ? Shape::d1_array : Shape::d2_array;
    return part_view({vulkan::view_type(count == 1 ? one : many), level, slice, count});
}

VkImageSubresourceRange ImageState::resting_range() const {
    VkImageSubresourceRange range = vulkan::whole_range(desc);
    if (resting_layout == VK_IMAGE_LAYOUT_DEPTH_ATTACHMENT_OPTIMAL ||
        resting_layout == VK_IMAGE_LAYOUT_DEPTH_READ_ONLY_OPTIMAL)
        range.aspectMask = VK_IMAGE_ASPECT_DEPTH_BIT;
    return range;
}

void ImageState::enter_general_layout(VkCommandBuffer commands) const {
    if (resting_layout == VK_IMAGE_LAYOUT_GENERAL) return;
    vulkan::transition(core.devices.device, commands, image.handle.get(), resting_range(), {.from = resting_layout});
}

void ImageState::leave_general_layout(VkCommandBuffer commands) const {
    if (resting_layout == VK_IMAGE_LAYOUT_GENERAL) return;
    vulkan::transition(core.devices.device, commands, image.handle.get(), resting_range(), {.to = resting_layout});
}

void ImageState::require_plain_rest(std::string_view action) const {
    if (resting_layout == VK_IMAGE_LAYOUT_GENERAL && samples == VK_SAMPLE_COUNT_1_BIT && !plane) return;
    fail(ErrorCode::invalid_argument,
         "{} cannot be {}: a wrapped image needs the general layout, one sample and one plane for that", label, action);
}

std::string_view ImageState::store_obstacle() const {
    if (samples != VK_SAMPLE_COUNT_1_BIT) return "kernels only sample a multisampled image, once it is resolved";
    if (is_depth(desc.format)) return "kernels only sample depth";
    return is_compressed(desc.format) ? "kernels only sample compressed blocks" : "";
}

void ImageState::record_copy_to(VkCommandBuffer commands, VkBuffer target) const {
    enter_general_layout(commands);
    core.devices.device.vk.CmdCopyImageToBuffer(commands, image.handle.get(), VK_IMAGE_LAYOUT_GENERAL, target,
                                                desc.levels, regions.data());
    leave_general_layout(commands);
}

void ImageState::record_copy_from(VkCommandBuffer commands, VkBuffer source) const {
    enter_general_layout(commands);
    core.devices.device.vk.CmdCopyBufferToImage(commands, source, image.handle.get(), VK_IMAGE_LAYOUT_GENERAL,
                                                desc.levels, regions.data());
    leave_general_layout(commands);
}

void ImageState::record_transition(VkCommandBuffer commands, const vulkan::Transition& change) const {
    const bool leaves_vulkan = change.to_family == VK_QUEUE_FAMILY_EXTERNAL;
    if (leaves_vulkan) enter_general_layout(commands);
    vulkan::transition(core.devices.device, commands, image.handle.get(), vulkan::whole_range(desc), change);
    if (!leaves_vulkan) leave_general_layout(commands);
}

}  // namespace detail

Image Context::create_image(const ImageDesc& desc) {
    validate(desc);
    std::shared_ptr<detail::ImageState> state =
        find_engine_format(desc.format) != nullptr
            ? create_engine_image(core(), desc, detail::label_for(desc))
            : create_plain_image(core(), desc, desc.format, detail::label_for(desc));
    core_->devices.device.name(VK_OBJECT_TYPE_IMAGE, state->image.handle.get(), desc.name);
    core_->roster.add({state});
    return Access::make<Image>(core_, std::move(state));
}

Image Context::create_image(const HostImage& contents) {
    Image image = create_image(contents.desc());
    image.upload(contents);
    return image;
}

const ImageDesc& Image::desc() const { return state().desc; }

Transport Image::transport() const {
    state().settle_transport();
    return desc().transport;
}

const std::string& Image::transport_reason() const {
    state().settle_transport();
    return state().reason;
}

Texture Image::texture(const Sampler& sampler) const {
    if (auto* link = detail::QueueLink::here(state())) return link->texture(state(), sampler);
    if (sampler.read_element && is_compressed(desc().format))
        fail(ErrorCode::invalid_argument, "read=element gives stored codes, and {} is compressed", state().label);
    auto [handle, lease] =
        state().texture_object(sampler, seen_format(desc().format).format, geometry_of(desc().shape));
    const bool all_levels = sampler.normalized || info_of(desc().shape).cube;
    return Access::view<Texture>(state().weak_from_this(),
                                 handle_of(desc(), handle, 0, all_levels ? desc().levels : 1, sampler),
                                 std::move(lease), {.sampler = sampler});
}

Surface Image::surface(std::uint32_t level) const {
    if (auto* link = detail::QueueLink::here(state())) return link->surface(state(), level);
    detail::ImageState& self = state();
    if (level >= self.desc.levels)
        fail(ErrorCode::invalid_argument, "{} has no level {}; its last is {}", self.label, level,
             self.desc.levels - 1);
    if (!self.store_obstacle().empty())
        fail(ErrorCode::invalid_argument, "{} has no surface: {}", self.label, self.store_obstacle());
    ExecutorResource& side = self.executor_side();
    self.is_storable = true;
    if (!self.surfaces.contains(level))
        self.surfaces.emplace(level, self.core.on_executor([&] { return side.create_surface(level); }));
    ImageHandle handle = handle_of(self.desc, self.surfaces[level], level, 1, {});
    if (is_packed(self.desc.format)) {
        const bool shares_exponent = self.desc.format == VK_FORMAT_E5B9G9R9_UFLOAT_PACK32;
        handle.format = shares_exponent ? Format::rgb9e5_float : Format::rg11b10_float;
        handle.widened = 1;
    }
    return Access::view<Surface>(self.weak_from_this(), handle, {}, {.level = level});
}

void Image::upload(const HostImage& source) {
    if (source.desc().format != desc().format || !same_size(source.desc(), desc())) {
        fail(ErrorCode::invalid_argument, "{} is {}, and cannot take {}", state().label, to_string(desc()),
             to_string(source.desc()));
    }
    upload_bytes(source.bytes());
}

void Image::upload_bytes(std::span<const std::byte> source) {
    require_one_sample(state(), "uploaded to");
    if (source.size() != desc().packed_size())
        fail(ErrorCode::invalid_argument, "{} has {} bytes, and cannot take {}", state().label, desc().packed_size(),
             source.size());
    if (copies_in_place(state())) {
        copy_texels(desc(), source.data(), packed_layouts(desc()), state().image.memory.mapped,
                    settle(state(), detail::Effect::writes, "uploaded to"));
        return;
    }
    stage_upload(state(), source,
                 [&](VkCommandBuffer commands, VkBuffer bytes) { state().record_copy_from(commands, bytes); });
}

std::vector<std::byte> Image::download_bytes() const {
    require_one_sample(state(), "downloaded as bytes");
    if ((desc().usage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT) == 0)
        fail(ErrorCode::invalid_argument, "{} cannot be downloaded as bytes: it lacks the usage TRANSFER_SRC",
             state().label);
    std::vector<std::byte> bytes(desc().packed_size());
    detail::download(state(), bytes);
    return bytes;
}

HostImage Image::download() const {
    const ImageDesc& own = desc();
    const bool is_plain = find_engine_format(own.format) == nullptr && state().samples == VK_SAMPLE_COUNT_1_BIT;
    if (!is_plain || (own.usage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT) == 0) return download_converted(state());
    HostImage result(detail::host_desc(own, own.format));
    if (copies_in_place(state())) {
        copy_texels(own, state().image.memory.mapped, settle(state(), detail::Effect::reads, "downloaded"),
                    result.bytes().data(), packed_layouts(own));
    } else {
        detail::download(state(), result.bytes());
    }
    return result;
}

VkImage Image::vk_image() const {
    state().expose();
    return state().image.handle.get();
}

VkImageView Image::vk_view() const {
    state().expose();
    return state().whole_view();
}

VkImageView Image::vk_slice_view(std::uint32_t level, std::uint32_t slice) const {
    state().expose();
    return state().slice_view(level, slice, 1);
}

void* Image::cuda_array() const {
    state().core.cuda("cuda_array()");
    state().is_storable = state().store_obstacle().empty();
    return state().executor_side().native();
}

}  // namespace texelink
