#include "interop/store_proof.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/image_format.hpp"

namespace texelink::detail {
namespace {

constexpr std::string_view trial_ptx = R"(.version 6.3
.target sm_75
.address_size 64
.visible .entry store(.param .u64 image, .param .u32 place, .param .f32 value) {
    .reg .b64 %image;
    .reg .b32 %x, %y, %value;
    ld.param.u64 %image, [image];
    ld.param.u32 %x, [place];
    ld.param.b32 %value, [value];
    mov.b32 %y, 0;
    sust.p.2d.v4.b32.zero [%image, {%x, %y}], {%value, %value, %value, %value};
    ret;
}
)";

/// Past both ends, and between codes on either side of the middle, so that clamping and rounding show too.
constexpr std::array trial_values{-3.0F, -0.62F, 0.0F, 0.21F, 0.43F, 0.79F, 1.0F, 7.0F};

struct TrialArguments {
    std::uint64_t image;
    std::uint32_t place;
    float value;
};

/// What is wrong, or nothing.
std::string try_format(Executor& executor, const FormatInfo& format) {
    const auto parsed = std::make_shared<const ptx::Module>(ptx::parse(trial_ptx, "the trial of sust.p"));
    const std::unique_ptr<ExecutorModule> module = executor.load(parsed, std::string(trial_ptx));
    const std::unique_ptr<ExecutorKernel> kernel = module->kernel(parsed->functions.front());
    HostImage stored({.format = format.format, .extent = {trial_values.size()}});
    const std::unique_ptr<ExecutorResource> image = executor.attach(stored.desc(), {.transport = Transport::none});
    const std::uint64_t surface = image->create_surface(0);
    const std::array offsets{offsetof(TrialArguments, image), offsetof(TrialArguments, place),
                             offsetof(TrialArguments, value)};
    const std::array bindings{Binding{image.get(), true}};
    try {
        for (std::uint32_t x = 0; x < trial_values.size(); ++x) {
            const TrialArguments arguments{surface, x, trial_values[x]};
            executor.launch({*kernel, {}, std::as_bytes(std::span(&arguments, 1)), offsets, bindings, {}});
        }
        image->read(stored.bytes());
    } catch (...) {
        executor.drain();
        throw;
    }

    // Surfaces know nothing of sRGB.
    FormatInfo plain = format;
    if (plain.type == ChannelType::srgb) plain.type = ChannelType::unorm;
    for (std::size_t x = 0; x < trial_values.size(); ++x) {
        const double value = trial_values[x];
        std::array<std::byte, 16> wanted{};
        encode_texel(plain, {value, value, value, value}, wanted.data());
        const std::span<const std::byte> got = stored.bytes().subspan(x * plain.texel_bytes(), plain.texel_bytes());
        if (std::ranges::equal(got, std::span(wanted).first(got.size()))) continue;
        return fmt::format("this GPU stores {:g} as {:g} in {}", value, decode_texel(plain, got.data())[0],
                           format.name);
    }
    return "";
}

void prove(const Pass& pass, const KernelState& kernel, const ImageState& image) {
    Core& core = pass.core;
    const FormatInfo& format = seen_format(image.desc.format);
    if (format.is_integer() || format.type == ChannelType::sfloat) return;
    constexpr std::string_view remedy = "convert in the kernel and use sust.b, as the typed surfaces do";
    if (core.traits().scales_formatted_stores) {
        kernel.module->warn(fmt::format("kernel '{}' may write {} with sust.p, which a GPU is likely to refuse; {}",
                                        kernel.signature.name, format.name, remedy));
        return;
    }
    if (!core.caches.store_verdicts.contains(format.format))
        core.caches.store_verdicts[format.format] =
            core.on_executor([&] { return try_format(*core.executor, format); });
    const std::string& verdict = core.caches.store_verdicts[format.format];
    if (verdict.empty()) return;
    fail(ErrorCode::unsupported, "kernel '{}' may write {} with sust.p, and {}; {}", kernel.signature.name, image.label,
         verdict, remedy);
}

bool is_formatted_store(const ptx::Instruction& instruction) {
    return instruction.opcode == "sust" && std::ranges::count(instruction.modifiers, "p") > 0;
}

}  // namespace

bool has_untraced_formatted_store(const ptx::Module& module, const ptx::Function& kernel,
                                  const ptx::Signature& signature) {
    std::ptrdiff_t count = 0;
    for (const ptx::Function& function : module.functions) {
        if (&function == &kernel || !function.entry)
            count += std::ranges::count_if(function.instructions, is_formatted_store);
    }
    for (const ptx::Parameter& parameter : signature.parameters)
        count -= std::ranges::count_if(parameter.uses, &ptx::HandleUse::formatted);
    return count > 0;
}

void prove_formatted_stores(const Pass& pass, const KernelState& kernel, std::span<const Argument> arguments) {
    bool untraced = kernel.has_untraced_formatted_store;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        if (std::ranges::none_of(kernel.signature.parameters[i].uses, &ptx::HandleUse::formatted)) continue;
        if (arguments[i].kind() != Argument::Kind::surface) {
            untraced = true;
            continue;
        }
        prove(pass, kernel, dynamic_cast<const ImageState&>(*Access::resource(Access::value<Surface>(arguments[i]))));
    }
    if (!untraced) return;
    for (const auto& [resource, write] : pass.held) {
        const auto* image = dynamic_cast<const ImageState*>(resource.get());
        if (write && image != nullptr && image->is_storable) prove(pass, kernel, *image);
    }
}

}  // namespace texelink::detail
