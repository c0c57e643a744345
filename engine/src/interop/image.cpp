#include "texelink/image.hpp"

#include "base/fail.hpp"
#include "base/shapes.hpp"
#include "base/texel_codes.hpp"
#include "interop/core.hpp"
#include "interop/in_queue/queue_link.hpp"
#include "interop/layout_proof.hpp"
#include "interop/transport.hpp"

namespace texelink {
namespace {

using detail::Access;

ImageHandle handle_of(const ImageDesc& desc, std::uint64_t handle, std::uint32_t level, std::uint32_t levels,
                      const Sampler& sampler) {
    const Extent size = desc.level_extent(level);
    const FormatInfo& format = format_info(desc.format);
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

/// Creates both sides of an image that was asked for as `desc`.
void place_image(detail::ImageState& state, const ImageDesc& desc, const detail::Route& route) {
    detail::Core& core = state.core;
    const bool linear = route.own == vulkan::Placement::mapped;
    if (linear && !route.demanded) vulkan::require_linear_loses_nothing(core.devices.device, desc);
    state.desc.usage = vulkan::image_usage(core.devices.device, desc, route.own);
    state.image = vulkan::create_image(core.devices.device, state.desc, route.own);
    if (route.transport == Transport::none) return;

    Backing backing = back(state, route, state.image.memory, desc.packed_size());
    backing.layouts =
        linear ? vulkan::linear_layouts(core.devices.device, desc, state.image.handle.get()) : packed_layouts(desc);
    ImageDesc labelled = state.desc;
    labelled.name = state.label;
    state.side = core.executor->attach(labelled, std::move(backing));
    if (route.own == vulkan::Placement::exported && core.options.prove_layouts) prove_layout(state);
}

void clear_new_image(const detail::ImageState& state) {
    const vulkan::Device& device = state.core.devices.device;
    const VkImageSubresourceRange range = vulkan::whole_range(state.desc);
    vulkan::Recording recording(state.core.devices.submitter);
    vulkan::transition(device, recording.get(), state.image.handle.get(), range, {.from = VK_IMAGE_LAYOUT_UNDEFINED});
    const VkClearValue zero{};
    if (is_depth(state.desc.format)) {
        device.vk.CmdClearDepthStencilImage(recording.get(), state.image.handle.get(), VK_IMAGE_LAYOUT_GENERAL,
                                            &zero.depthStencil, 1, &range);
    } else {
        device.vk.CmdClearColorImage(recording.get(), state.image.handle.get(), VK_IMAGE_LAYOUT_GENERAL, &zero.color, 1,
                                     &range);
    }
    device.barrier(recording.get());
    recording.submit();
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

}  // namespace

namespace detail {

void ImageState::record_copy_to(VkCommandBuffer commands, VkBuffer target) const {
    core.devices.device.vk.CmdCopyImageToBuffer(commands, image.handle.get(), VK_IMAGE_LAYOUT_GENERAL, target,
                                                desc.levels, regions.data());
}

void ImageState::record_copy_from(VkCommandBuffer commands, VkBuffer source) const {
    core.devices.device.vk.CmdCopyBufferToImage(commands, source, image.handle.get(), VK_IMAGE_LAYOUT_GENERAL,
                                                desc.levels, regions.data());
}

void ImageState::record_transition(VkCommandBuffer commands, const vulkan::Transition& change) const {
    vulkan::transition(core.devices.device, commands, image.handle.get(), vulkan::whole_range(desc), change);
}

}  // namespace detail

Image Context::create_image(const ImageDesc& desc) {
    validate(desc);
    auto state = std::make_shared<detail::ImageState>(core());
    state->label =
        desc.name.empty() ? fmt::format("the {} image", to_string(desc)) : fmt::format("image '{}'", desc.name);
    if (is_depth(desc.format) && desc.transport != Transport::none && desc.transport != Transport::automatic) {
        fail(ErrorCode::invalid_argument,
             "{} is a depth image, which CUDA reads as garbage; leave its transport alone and use copy_depth()",
             state->label);
    }
    state->desc = desc;
    state->regions = vulkan::packed_regions(desc);
    choose_transport(*state, is_depth(desc.format) ? Transport::none : desc.transport,
                     [&](const detail::Route& route) { place_image(*state, desc, route); });
    if (state->side && !state->side->warning().empty()) core_->options.log(LogLevel::warning, state->side->warning());
    state->desc.transport = state->transport;
    core_->devices.device.name(VK_OBJECT_TYPE_IMAGE, state->image.handle.get(), desc.name);
    clear_new_image(*state);
    return Access::make<Image>(core_, std::move(state));
}

Image Context::create_image(const HostImage& contents) {
    Image image = create_image(contents.desc());
    image.upload(contents);
    return image;
}

const ImageDesc& Image::desc() const { return state().desc; }
Transport Image::transport() const { return desc().transport; }
const std::string& Image::transport_reason() const { return state().reason; }

Texture Image::texture(const Sampler& sampler) const {
    if (auto* link = detail::QueueLink::here(state())) return link->texture(state(), sampler);
    auto [handle, lease] = state().texture_object(sampler, desc().format, geometry_of(desc().shape));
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
    self.is_storable = true;
    if (!self.surfaces.contains(level))
        self.surfaces.emplace(level, self.core.on_executor([&] { return self.executor_side().create_surface(level); }));
    return Access::view<Surface>(self.weak_from_this(), handle_of(self.desc, self.surfaces[level], level, 1, {}), {},
                                 {.level = level});
}

void Image::upload(const HostImage& source) {
    if (source.desc().format != desc().format || !same_size(source.desc(), desc())) {
        fail(ErrorCode::invalid_argument, "{} is {}, and cannot take {}", state().label, to_string(desc()),
             to_string(source.desc()));
    }
    if (copies_in_place(state())) {
        copy_texels(desc(), source.bytes().data(), packed_layouts(desc()), state().image.memory.mapped,
                    settle(state(), detail::Effect::writes, "uploaded to"));
        return;
    }
    stage_upload(state(), source.bytes(),
                 [&](VkCommandBuffer commands, VkBuffer bytes) { state().record_copy_from(commands, bytes); });
}

HostImage Image::download() const {
    if (is_depth(desc().format))
        fail(ErrorCode::invalid_argument, "{} is a depth image; download the result of copy_depth()", state().label);
    const ImageDesc& own = desc();
    HostImage result({.format = own.format,
                      .extent = own.extent,
                      .shape = own.shape,
                      .layers = own.layers,
                      .levels = own.levels,
                      .name = own.name});
    if (copies_in_place(state())) {
        copy_texels(own, state().image.memory.mapped, settle(state(), detail::Effect::reads, "downloaded"),
                    result.bytes().data(), packed_layouts(own));
    } else {
        detail::download(state(), result.bytes());
    }
    return result;
}

VkImage Image::vk_image() const { return state().image.handle.get(); }

VkImageView Image::vk_view() const {
    if (!state().view) state().view = vulkan::create_view(state().core.devices.device, desc(), vk_image());
    return state().view.get();
}

VkImageView Image::vk_slice_view(std::uint32_t level, std::uint32_t slice) const {
    if (level >= desc().levels || slice >= desc().slice_count(level)) {
        fail(ErrorCode::invalid_argument, "{} ({}) has no slice {} in level {}", state().label, to_string(desc()),
             slice, level);
    }
    if (desc().shape == Shape::d3 && (desc().usage & VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT) == 0) {
        fail(ErrorCode::invalid_argument,
             "to render into {}, create it with VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT in its usage", state().label);
    }
    vulkan::Owned<VkImageView>& view = state().slice_views[{level, slice}];
    if (!view) view = vulkan::create_slice_view(state().core.devices.device, desc(), vk_image(), level, slice);
    return view.get();
}

void* Image::cuda_array() const {
    state().core.cuda("cuda_array()");
    state().is_storable = true;
    return state().executor_side().native();
}

}  // namespace texelink
