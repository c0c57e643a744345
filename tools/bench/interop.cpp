// The library against the same work done without it, or with less of it.

#include <cuda_fp8.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "bench/bare_vulkan.hpp"
#include "bench/by_hand.hpp"
#include "bench/jobs.hpp"
#include "overhead.ptx.hpp"
#include "support/text.hpp"
#include "texelink/error.hpp"
#include "texelink/tensor.hpp"

namespace texelink::cli {
namespace {

/// A photograph, and a place for each side's result.
struct Ends {
    Ends(Context& context, Extent size) {
        for (Image* image : {&photo, &ours, &theirs})
            *image = context.create_image({.extent = size, .transport = Transport::none});
        photo.upload(tiled_photo(size));
    }

    Measurement race(const Track& track, RoundTrip& baseline, std::string name) const {
        const std::unique_ptr<RoundTrip> job = trip_by_library(track, photo, ours, Transport::shared);
        return {fmt::format("a round trip with the warp at {}x{}", photo.extent().width, photo.extent().height),
                std::move(name), track.race([&] { job->frame(); }, [&] { baseline.frame(); }, 10),
                disagreement(ours.download(), theirs.download())};
    }

    Image photo;
    Image ours;
    Image theirs;
};

template <std::uint32_t Rows>
Measurement round_trip(const Track& track) {
    const Ends ends(track.context, track.frame(Rows));
    return ends.race(track, *trip_by_hand(track, ends.photo, ends.theirs, false), "the same by hand");
}

Measurement staging(const Track& track) {
    const Ends ends(track.context, track.frame(2160));
    try {
        return ends.race(track, *trip_by_hand(track, ends.photo, ends.theirs, true),
                         "the same by hand, through pinned memory");
    } catch (const Error& error) {
        if (error.code() != ErrorCode::unsupported) throw;
        return ends.race(track, *trip_by_library(track, ends.photo, ends.theirs, Transport::host),
                         fmt::format("the host transport, which copies once more, since {}", error.what()));
    }
}

Measurement wrapped(const Track& track) {
    constexpr VkImageUsageFlags usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                                        VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT;
    Context& context = track.context;
    const Extent size = track.frame(1080);
    BareVulkan vulkan(context, track.options);
    const auto wrap = [&] {
        const BareVulkan::DeviceImage own = vulkan.create_image(size, usage, true);
        vulkan.submit(vulkan.record([&](VkCommandBuffer commands) {
            vulkan.transition(commands, own.handle, VK_IMAGE_LAYOUT_UNDEFINED, VK_QUEUE_FAMILY_IGNORED,
                              VK_QUEUE_FAMILY_IGNORED);
        }));
        return context.wrap(
            {.image = own.handle,
             .create_info = &own.info,
             .memory = {.handle = own.allocation.memory, .size = own.allocation.size, .dedicated = true}});
    };
    const auto create = [&] { return context.create_image({.extent = size, .usage = usage}); };
    std::array sources{wrap(), create()};
    std::array results{wrap(), create()};
    for (Image& source : sources) source.upload(tiled_photo(size));

    const Kernel kernel = job_kernel(context, "warp");
    const auto warp = [&](std::size_t side) {
        return [&, side] {
            context.compute({reads(sources[side]), writes(results[side])}, [&](ComputePass& pass) {
                pass.launch(kernel, covering(size), sources[side].texture(), results[side].surface(),
                            constants_for(size));
            });
        };
    };
    Measurement measured{fmt::format("the warp at {}x{}, between wrapped images by the {} transport", size.width,
                                     size.height, to_string(results[0].transport())),
                         "between the library's images", track.race(warp(0), warp(1), 10),
                         disagreement(results[0].download(), results[1].download())};
    // The wrapped images go before the memory under them.
    sources = {};
    results = {};
    context.wait();
    return measured;
}

/// Hands `count` images of each size there and back, with no kernel.
Measurement handoff(const Track& track, std::array<std::size_t, 2> count, std::array<Extent, 2> size) {
    // Once the application has the queue, as an engine does, each pass has to wait for it.
    static_cast<void>(track.context.vulkan());
    const std::array photos{tiled_photo(size[0]), tiled_photo(size[1])};
    std::array<std::vector<Image>, 2> images;
    std::array<std::vector<Use>, 2> uses;
    std::array<std::string, 2> names;
    for (const std::size_t side : {0U, 1U}) {
        while (images[side].size() < count[side]) images[side].push_back(track.context.create_image(photos[side]));
        for (const Image& image : images[side]) uses[side].push_back(writes(image));
        names[side] =
            fmt::format("a hand-off of {} {} image{} of {}x{}", count[side], to_string(images[side][0].transport()),
                        count[side] == 1 ? "" : "s", size[side].width, size[side].height);
    }
    const auto pass = [&](std::size_t side) {
        return [&, side] { track.context.compute(uses[side], [](ComputePass&) {}); };
    };
    return {names[0], names[1], track.race(pass(0), pass(1), images[0][0].transport() == Transport::shared ? 200 : 2),
            disagreement(images[0].back().download(), photos[0])};
}

/// Frames with work on both sides, since a waiting stream is reported to slow Vulkan down.
Measurement waits(const Track& track) {
    ContextOptions by_host = track.options;
    by_host.wait = WaitMode::host;
    Context other = Context::create(by_host);
    JobFrames streamed(track.context, warp_job(), track.frame(1080));
    JobFrames blocking(other, warp_job(), track.frame(1080));
    const auto frames = [](JobFrames& loop, Context& context) {
        return [&] {
            for (int i = 0; i < 20; ++i) {
                loop.with_shader();
                loop.with_kernel();
            }
            context.wait();
        };
    };
    return {"20 frames of a shader and a kernel at 1080p, with stream waits", "the same with host waits",
            track.race(frames(streamed, track.context), frames(blocking, other)),
            disagreement(streamed.result.download(), blocking.result.download())};
}

Measurement typed(const Track& track) {
    const Module module = track.context.load_module(overhead_ptx, "overhead.cu");
    const std::array kernels{module.kernel("typed_warp"), module.kernel("raw_warp")};
    const Image photo = track.context.create_image(tiled_photo(track.frame(2160)));
    const std::array results{track.context.create_image(photo.desc()), track.context.create_image(photo.desc())};
    const auto warps = [&](std::size_t side) {
        return [&, side] {
            track.context.compute({reads(photo), writes(results[side])}, [&](ComputePass& pass) {
                for (int i = 0; i < 20; ++i)
                    pass.launch(kernels[side], covering(photo), photo.texture(), results[side].surface(),
                                constants_for(photo.extent()));
            });
        };
    };
    // The raw kernel rounds twice.
    return {"20 warps at 4K with typed accessors", "the same with tex2D and surf2Dwrite",
            track.race(warps(0), warps(1)), disagreement(results[0].download(), results[1].download(), 1.5 / 255)};
}

Measurement encode(const Track& track) {
    Context& context = track.context;
    const Extent size = track.frame(4320);
    const std::uint32_t quads = size.width * size.height / 4;
    std::vector<std::uint16_t> halves(std::size_t{16} * quads);
    std::ranges::generate(halves, [engine = std::minstd_rand(1)]() mutable {
        return static_cast<std::uint16_t>(0x2000 + engine() % 0x3000);
    });
    Buffer light = context.create_buffer({.size = 2 * halves.size()});
    light.upload(std::as_bytes(std::span(halves)));
    const Buffer codes = context.create_buffer({.size = halves.size()});
    // The kernel reads two bytes for each that it writes, so a copy of one and a half moves as many.
    const Buffer copied = context.create_buffer({.size = 3 * halves.size() / 2});
    const Kernel kernel = context.load_module(overhead_ptx, "overhead.cu").kernel("tone_map_to_e4m3");
    const auto copy = device_copier(track);
    const auto ten_times = [&](const auto& step) {
        return [&, step] {
            context.compute({reads(light), writes(codes), writes(copied)}, [&](ComputePass& pass) {
                for (int i = 0; i < 10; ++i) step(pass);
            });
        };
    };
    const auto launch = [&](ComputePass& pass) {
        pass.launch(kernel, covering(Extent{quads}, {256}), light.pointer(), codes.pointer(), quads);
    };
    Measurement measured{
        "10 tone maps of RGBA16F to e4m3 at 8K", "device copies that move as many bytes",
        track.race(ten_times(launch), ten_times([&](ComputePass& pass) { copy(pass, light, copied); }))};

    // The kernel's division is approximate, which may tip a rounding.
    const std::vector<std::byte> got = codes.download();
    for (std::size_t i = 0; i < got.size(); i += 61) {
        const float value = __half2float(__half_raw{halves[i]});
        const int wanted = __nv_cvt_float_to_fp8(value / (1 + value), __NV_SATFINITE, __NV_E4M3);
        if (std::abs(std::to_integer<int>(got[i]) - wanted) > 1) measured.disagreement = "the codes are wrong";
    }
    if (std::memcmp(copied.download().data(), halves.data(), copied.size()) != 0)
        measured.disagreement = "the copy is wrong";
    return measured;
}

Measurement tensor(const Track& track) {
    Context& context = track.context;
    const HostImage texels = tiled_photo(track.frame(1080));
    const auto [width, height, depth] = texels.desc().extent;
    const std::size_t plane = std::size_t{width} * height;
    const Image photo = context.create_image(texels);
    const Tensor planes = Tensor::create(context, {DataType::f16, {3, height, width}});
    const TensorConversion how{
        .layout = TensorLayout::chw, .mean = {0.485F, 0.456F, 0.406F}, .deviation = {0.229F, 0.224F, 0.225F}};
    // The kernel reads four bytes of a texel and writes six, so a copy of five moves as many.
    const Buffer from = context.create_buffer({.size = 5 * plane});
    const Buffer to = context.create_buffer({.size = 5 * plane});
    const auto five_times = [&](const auto& step) {
        return [&, step] {
            context.compute({reads(photo), writes(planes), reads(from), writes(to)}, [&](ComputePass& pass) {
                for (int i = 0; i < 5; ++i) step(pass);
            });
        };
    };
    Measurement measured{fmt::format("5 conversions of RGBA8 to normalized CHW halves at {}x{}", width, height),
                         "copies that move as many bytes",
                         track.race(five_times([&](ComputePass& pass) { to_tensor(pass, photo, planes, how); }),
                                    five_times([&](ComputePass& pass) { pass.copy(from, to); }))};

    const std::vector<std::byte> got = planes.buffer()->download();
    for (std::size_t i = 0; i < 3 * plane; i += 61) {
        const std::size_t channel = i / plane;
        const double code = std::to_integer<int>(texels.bytes()[i % plane * 4 + channel]);
        const double wanted = (code / 255 - how.mean[channel]) / how.deviation[channel];
        const double half = decode_texel(format_info(VK_FORMAT_R16_SFLOAT), &got[2 * i])[0];
        if (!(std::abs(half - wanted) <= 1e-3)) measured.disagreement = "the elements are wrong";
    }
    return measured;
}

}  // namespace

std::vector<Benchmark> interop_benchmarks() {
    using enum Benchmark::Needs;
    return {
        {"handoff", [](const Track& track) { return handoff(track, {1, 1}, {track.frame(2160), {256, 256}}); }},
        {"handoff-16",
         [](const Track& track) { return handoff(track, {16, 1}, {track.frame(1080), track.frame(1080)}); }, nothing,
         1 / 1.2},
        {"round-trip", round_trip<1080>, stream_waits, 1 / 1.03},
        {"round-trip-4k", round_trip<2160>, stream_waits, 1 / 1.03},
        {"wrapped", wrapped, stream_waits, 1 / 1.02},
        {"staging", staging, stream_waits, 10},
        {"waits", waits, stream_waits, 1},
        {"typed", typed, gpu, 1 / 1.02},
        {"encode", encode, gpu, 0.85},
        {"tensor", tensor, nothing, 0, 0.85},
    };
}

}  // namespace texelink::cli
