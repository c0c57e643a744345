#include "interop/in_queue/proof.hpp"

#include <algorithm>
#include <cmath>

#include "base/bits.hpp"
#include "base/fail.hpp"
#include "interop/core.hpp"

namespace texelink::detail {
namespace {

constexpr std::string_view common_ptx = R"(.version 6.3
.target sm_75
.address_size 64
.visible .entry increment(.param .u64 place) {
    .reg .b64 %place;
    .reg .b32 %value;
    ld.param.u64 %place, [place];
    ld.global.u32 %value, [%place];
    add.u32 %value, %value, 1;
    st.global.u32 [%place], %value;
    ret;
}
.visible .entry fetch(.param .u64 image, .param .u64 out) {
    .reg .b64 %image, %out;
    .reg .b32 %x, %y;
    .reg .f32 %c<4>;
    ld.param.u64 %image, [image];
    ld.param.u64 %out, [out];
    mov.b32 %x, 2;
    mov.b32 %y, 1;
    tex.2d.v4.f32.s32 {%c0, %c1, %c2, %c3}, [%image, {%x, %y}];
    st.global.v4.f32 [%out], {%c0, %c1, %c2, %c3};
    ret;
}
.visible .entry filter(.param .u64 image, .param .u64 out) {
    .reg .b64 %image, %out;
    .reg .f32 %x, %y, %c<4>;
    ld.param.u64 %image, [image];
    ld.param.u64 %out, [out];
    mov.f32 %x, 0.5;
    mov.f32 %y, 0.75;
    tex.2d.v4.f32.f32 {%c0, %c1, %c2, %c3}, [%image, {%x, %y}];
    st.global.v4.f32 [%out], {%c0, %c1, %c2, %c3};
    ret;
}
)";

// It reports texel (2, 1), and stores `in` to texel (1, 1).
constexpr std::string_view exchange_ptx = R"(.visible .entry exchange{0}(.param .u64 image, .param .u64 out) {{
    .reg .b64 %image, %out;
    .reg .b32 %from, %to, %y, %in, %r<4>;
    ld.param.u64 %image, [image];
    ld.param.u64 %out, [out];
    mov.b32 %from, {1};
    mov.b32 %to, {0};
    mov.b32 %y, 1;
    mov.b32 %in, 0x3a3a3a3a;
    ld.global.v4.b32 {{%r0, %r1, %r2, %r3}}, [%out];
    suld.b.2d.{2}.zero {{{3}}}, [%image, {{%from, %y}}];
    st.global.v4.b32 [%out], {{%r0, %r1, %r2, %r3}};
    sust.b.2d.{2}.zero [%image, {{%to, %y}}], {{{4}}};
    ret;
}}
)";
constexpr std::byte stored_byte{0x3a};

/// A surface access for each size of texel, on formats that a driver might be tempted to convert.
struct SurfaceTrial {
    VkFormat format;
    std::string_view type;
    std::string_view loaded;
    std::string_view stored;
};
constexpr auto surface_trials = std::to_array<SurfaceTrial>({
    {VK_FORMAT_R8_UNORM, "b8", "%r0", "%in"},
    {VK_FORMAT_R8G8_UNORM, "b16", "%r0", "%in"},
    {VK_FORMAT_R8G8B8A8_UNORM, "b32", "%r0", "%in"},
    {VK_FORMAT_R16G16B16A16_SFLOAT, "v2.b32", "%r0, %r1", "%in, %in"},
    {VK_FORMAT_R32G32B32A32_SFLOAT, "v4.b32", "%r0, %r1, %r2, %r3", "%in, %in, %in, %in"},
});

// Every image is 4x2. These are the indices of texels (1, 1) and (2, 1).
constexpr std::size_t left_texel = 5;
constexpr std::size_t right_texel = 6;

// Each launch has 16 bytes of the results.
enum Slot : std::uint8_t { incremented, fetched, filtered, fetched_blue_first, first_loaded };
constexpr std::size_t slot_bytes = 16;

/// No two bytes are equal, and neighbours are far enough apart to show a blend.
HostImage pattern(VkFormat format, VkImageUsageFlags usage) {
    HostImage image(
        {.format = format, .extent = {4, 2}, .transport = Transport::none, .usage = usage, .name = "trial"});
    for (std::size_t i = 0; i < image.bytes().size(); ++i) image.bytes()[i] = static_cast<std::byte>(7 * i + 1);
    return image;
}

std::string trial_ptx() {
    std::string text(common_ptx);
    for (const SurfaceTrial& trial : surface_trials) {
        const std::uint32_t size = format_info(trial.format).texel_bytes();
        text += fmt::format(exchange_ptx, size, 2 * size, trial.type, trial.loaded, trial.stored);
    }
    return text;
}

class Trial {
public:
    explicit Trial(Context& context) : context_(context) {
        for (const SurfaceTrial& trial : surface_trials)
            surfaces_.push_back(context.create_image(pattern(trial.format, VK_IMAGE_USAGE_STORAGE_BIT)));
    }

    /// What is wrong, or nothing.
    std::string run() {
        launch();
        const std::vector<std::byte> results = results_.download();
        const auto slot = [&](std::size_t index) { return std::span(results).subspan(index * slot_bytes, slot_bytes); };
        if (read_bytes<std::uint32_t>(slot(incremented).data()) != first_count + 1)
            return "a load and a store through a pointer do not reach the buffer";
        if (!is_mean_of(slot(fetched), right_texel, right_texel)) return "a texture fetch gives the wrong texel";
        if (!is_mean_of(slot(filtered), left_texel, right_texel)) return "a linear filter gives the wrong blend";
        if (!is_mean_of(slot(fetched_blue_first), right_texel, right_texel))
            return "a fetch from BGRA gives the channels in the wrong order";
        for (std::size_t i = 0; i < surfaces_.size(); ++i) {
            const FormatInfo& format = format_info(surface_trials[i].format);
            const std::size_t size = format.texel_bytes();
            HostImage wanted = pattern(format.format, 0);
            if (!std::ranges::equal(slot(first_loaded + i).first(size),
                                    wanted.bytes().subspan(right_texel * size, size)))
                return fmt::format("suld.b loads the wrong bytes from {}", format.name);
            std::ranges::fill(wanted.bytes().subspan(left_texel * size, size), stored_byte);
            const HostImage stored = surfaces_[i].download();
            if (!std::ranges::equal(stored.bytes(), wanted.bytes()))
                return fmt::format("sust.b does not store the right bytes to {}", format.name);
        }
        return {};
    }

private:
    static constexpr std::uint32_t first_count = 41;

    /// Whether four floats are the mean of two texels' bytes, in memory order.
    [[nodiscard]] bool is_mean_of(std::span<const std::byte> floats, std::size_t a, std::size_t b) const {
        for (std::size_t channel = 0; channel < 4; ++channel) {
            const auto code = [&](std::size_t texel) {
                return std::to_integer<int>(codes_.bytes()[4 * texel + channel]);
            };
            const double got = read_bytes<float>(&floats[4 * channel]);
            if (!(std::fabs(255 * got - (code(a) + code(b)) / 2.0) <= 1)) return false;
        }
        return true;
    }

    void launch() {
        const Module module = context_.load_module(trial_ptx(), "the trial of the queue");
        results_.upload(std::as_bytes(std::span(&first_count, 1)));
        std::vector<Use> uses{reads(red_first_), reads(blue_first_), writes(results_)};
        for (const Image& image : surfaces_) uses.push_back(writes(image));
        const auto slot = [&](std::size_t index) { return results_.pointer(index * slot_bytes); };

        Core& core = *Access::core(context_);
        vulkan::Recording recording(core.devices.submitter);
        const InFlight in_flight = context_.record(recording.get(), uses, [&](ComputePass& pass) {
            pass.launch(module.kernel("increment"), {}, slot(incremented));
            pass.launch(module.kernel("fetch"), {}, red_first_.texture(), slot(fetched));
            pass.launch(module.kernel("filter"), {}, red_first_.texture(), slot(filtered));
            pass.launch(module.kernel("fetch"), {}, blue_first_.texture(), slot(fetched_blue_first));
            for (std::size_t i = 0; i < surfaces_.size(); ++i) {
                const std::uint32_t size = format_info(surface_trials[i].format).texel_bytes();
                pass.launch(module.kernel(fmt::format("exchange{}", size)), {}, surfaces_[i].surface(),
                            slot(first_loaded + i));
            }
        });
        core.queue().wait(recording.submit());
    }

    Context& context_;
    HostImage codes_ = pattern(VK_FORMAT_R8G8B8A8_UNORM, VK_IMAGE_USAGE_SAMPLED_BIT);
    Image red_first_ = context_.create_image(codes_);
    Image blue_first_ = context_.create_image(pattern(VK_FORMAT_B8G8R8A8_UNORM, VK_IMAGE_USAGE_SAMPLED_BIT));
    Buffer results_ = context_.create_buffer(
        {.size = (first_loaded + surface_trials.size()) * slot_bytes, .transport = Transport::none, .name = "trial"});
    std::vector<Image> surfaces_;
};

/// What is wrong, or nothing.
std::string run_trial(Context& context) {
    try {
        return Trial(context).run();
    } catch (const Error& error) {
        if (!is_sticky(error) && !Access::core(context)->loss.is_lost()) return error.what();
        fail(error.code(), "the trial of kernels in the queue failed: {}; do without ContextOptions::in_queue",
             error.what());
    }
}

}  // namespace

void open_queue_link(Context& context) {
    Core& core = *Access::core(context);
    if (!core.options.in_queue) {
        core.settle_in_queue(false, "ContextOptions::in_queue did not ask for it");
        return;
    }
    if (const std::string& obstacle = core.devices.device.kernel_launch_obstacle(); !obstacle.empty()) {
        core.settle_in_queue(false, obstacle);
        return;
    }
    core.settle_in_queue(true, "the Vulkan driver launches PTX, and has passed the trial");
    const std::string problem = run_trial(context);
    if (problem.empty()) return;
    core.settle_in_queue(false, "the Vulkan driver failed the trial: " + problem);
    core.options.log(LogLevel::warning, "record() is refused, since " + core.info().in_queue_reason);
}

}  // namespace texelink::detail
