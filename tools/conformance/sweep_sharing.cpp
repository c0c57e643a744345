#include <algorithm>
#include <cstring>

#include "conformance/pattern.cuh"
#include "conformance/sweeps.hpp"
#include "sharing.ptx.hpp"
#include "support/text.hpp"
#include "texelink/render/renderer.hpp"

namespace texelink::probes {
namespace {

/// By the layout that image_info.cuh states.
Format as_kernels_name_it(const FormatInfo& format) {
    const unsigned blue_first = format.bgra ? 1 : 0;
    return static_cast<Format>(format.channels | static_cast<unsigned>(format.type) << 3 | format.bits << 6 |
                               blue_first << 12);
}

Element element_of(const FormatInfo& format) {
    if (!format.is_integer()) return Element::f32;
    return format.type == ChannelType::sint ? Element::s32 : Element::u32;
}

HostImage patterned(const ImageDesc& desc, unsigned round) {
    HostImage image(desc);
    const std::size_t size = format_info(desc.format).texel_bytes();
    const Format format = as_kernels_name_it(format_info(desc.format));
    std::byte* to = image.bytes().data();
    for (std::uint32_t level = 0; level < desc.levels; ++level) {
        const Extent extent = desc.level_extent(level);
        const std::uint32_t rows = extent.height * desc.slice_count(level);
        for (std::uint32_t row = 0; row < rows; ++row) {
            for (std::uint32_t x = 0; x < extent.width; ++x, to += size) {
                Results words{};
                for (unsigned k = 0; std::size_t{4} * k < size; ++k)
                    words[k] = pattern_word(format, x, row % extent.height, row / extent.height, level, round, k);
                std::memcpy(to, words.data(), size);
            }
        }
    }
    return image;
}

}  // namespace

void run_pass(Context& context, bool in_queue, ListRef<Use> uses, const FunctionRef<void(ComputePass&)>& launches) {
    if (!in_queue) {
        context.compute(uses, launches);
        return;
    }
    Renderer renderer = Renderer::create(context);
    Frame frame = renderer.begin_frame();
    const InFlight in_flight = context.record(frame.commands(), uses, launches);
    frame.submit();
    context.wait();
}

SharingCheck::SharingCheck(Context& context, bool in_queue)
    : context_(context), module_(context.load_module(sharing_ptx, "sharing.cu")), in_queue_(in_queue) {}

// Layouts go wrong at odd sizes, at heights under 8, with one layer, and deep in a mip chain.
std::vector<ImageDesc> SharingCheck::cases(Shape shape, VkFormat format, Transport transport) {
    const ShapeForm& form = form_of(shape);
    const Extent odd = shape == Shape::d2 || form.axes == 1 ? Extent{515, 201} : Extent{131, 37, 5};
    std::vector<ImageDesc> list{describe(shape, format, odd, 16), describe(shape, format, {128, 4, 1})};
    list[1].layers = 1;
    for (ImageDesc& desc : list) desc.transport = transport;
    return list;
}

std::string SharingCheck::run(const ImageDesc& desc) {
    const Image image = context_.create_image(patterned(desc, 0));
    const Buffer wrong = context_.create_buffer({.size = 2 * sizeof(Results)});
    const Kernel kernel = module_.kernel(fmt::format("exchange<{}, {}>", static_cast<int>(desc.shape),
                                                     static_cast<int>(element_of(format_info(desc.format)))));
    run_pass(context_, in_queue_, {writes(image), writes(wrong)}, [&](ComputePass& pass) {
        for (const std::uint32_t round : {0U, 1U}) {
            for (std::uint32_t level = 0; level < desc.levels; ++level) {
                const Extent size = desc.level_extent(level);
                const LaunchConfig config = covering({size.width, size.height, desc.slice_count(level)},
                                                     size.height == 1 ? Dim3{256} : Dim3{32, 8});
                pass.launch(kernel, config, image.texture(point_clamp), image.surface(level), level, round,
                            wrong.pointer());
            }
        }
    });

    std::array<Results, 2> places{};
    std::memcpy(places.data(), wrong.download().data(), sizeof places);
    const auto at = [](std::string_view what, TexelIndex index) {
        return fmt::format("{} is wrong at ({}, {}) of slice {}, level {}", what, index.x, index.y, index.slice,
                           index.level);
    };
    for (std::size_t i = 0; i < places.size(); ++i) {
        const auto [x, y, slice, level] = places[i];
        if (level != 0) return at(i == 0 ? "a kernel's fetch" : "a kernel's surface load", {x, y, slice, level - 1});
    }
    const HostImage stored = image.download();
    const HostImage expected = patterned(desc, 1);
    return std::ranges::equal(stored.bytes(), expected.bytes())
               ? ""
               : at("what Vulkan sees of a kernel's store", compare(stored, expected).worst);
}

}  // namespace texelink::probes
