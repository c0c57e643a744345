#include "conformance/probe.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

#include "conformance/native_texture.hpp"
#include "support/text.hpp"

namespace texelink::probes {
namespace {

constexpr std::uint32_t block_threads = 64;

bool is_independent(const Probe& probe) {
    return probe.binding == Binding::independent || probe.binding == Binding::unchecked_independent;
}

/// The oldest that will do, since a driver refuses PTX that is newer than itself.
std::string_view ptx_version(std::string_view target) {
    if (target.starts_with("sm_107")) return "9.4";
    if (target.starts_with("sm_110")) return "9.0";
    return target.starts_with("sm_1") ? "8.8" : "8.1";
}

Outcome launch(Context& context, const ContextOptions& options, const Probe& probe) {
    const Module module = context.load_module(probe_ptx(probe), probe.name);
    const Kernel kernel = module.kernel();
    const auto filled = [&](std::span<const std::byte> bytes) {
        Buffer buffer = context.create_buffer({.size = bytes.size()});
        buffer.upload(bytes);
        return buffer;
    };
    const Buffer operands = filled(std::as_bytes(std::span(probe.operands)));
    const Buffer results = context.create_buffer({.size = probe.operands.size() * sizeof(Results)});
    const Buffer row = probe.as_buffer ? filled(probe.image.bytes()) : Buffer();
    const Image image = probe.as_buffer ? Image() : context.create_image(probe.image);

    // With a separate sampler, the texture's own must not matter.
    const Sampler own =
        probe.binding == Binding::independent ? Sampler{.read_element = probe.sampler.read_element} : probe.sampler;
    const Texture texture =
        probe.as_buffer ? row.texture(probe.image.desc().format, own.read_element) : image.texture(own);
    const std::optional<Surface> surface = probe.surface ? std::optional(image.surface(probe.level)) : std::nullopt;
    std::shared_ptr<const std::uint64_t> native;
    if (context.info().executor == ExecutorKind::cuda && (probe.anisotropy != 0 || probe.trilinear_optimization)) {
        native = native_texture(context, options, image, probe.anisotropy, probe.trilinear_optimization);
    }
    std::uint64_t number = surface ? surface->handle() : texture.handle();
    if (native) number = *native;

    const auto count = static_cast<std::uint32_t>(probe.operands.size());
    const DevicePointer in = operands.pointer();
    const DevicePointer out = results.pointer();
    std::vector<Argument> arguments{in, out, count, surface ? Argument(*surface) : Argument(texture)};
    if (native || probe.binding >= Binding::unchecked) arguments.back() = number;
    if (is_independent(probe))
        arguments.push_back(probe.binding == Binding::independent ? Argument(probe.sampler) : Argument(number));
    // The library would keep a sust.p that it distrusts from an image under writes(), and a GPU stores all the same.
    const bool past_checks = probe.binding >= Binding::unchecked && context.info().executor == ExecutorKind::cuda;
    const Use subject = probe.as_buffer ? reads(row) : Use{.image = &image, .write = !past_checks};
    context.compute({reads(operands), writes(results), subject}, [&](ComputePass& pass) {
        if (probe.binding == Binding::module) {
            pass.set(module, "image", arguments.back());
            arguments.pop_back();
        }
        pass.launch_list(kernel, covering(Extent{count}, {block_threads}), arguments);
    });

    Outcome outcome{std::vector<Results>(count)};
    std::memcpy(outcome.results.data(), results.download().data(), results.size());
    if (probe.surface) {
        const HostImage after = image.download();
        outcome.image.assign(after.bytes().begin(), after.bytes().end());
    }
    return outcome;
}

}  // namespace

std::vector<std::string> binding_names() {
    return {"object", "parameter", "module", "independent", "unchecked", "unchecked_independent"};
}

std::string probe_ptx(const Probe& probe) {
    const std::string reference = probe.surface ? ".surfref" : ".texref";
    const bool in_register = probe.binding == Binding::object || probe.binding >= Binding::unchecked;
    std::string parameters =
        probe.binding == Binding::module ? "" : fmt::format(", .param {} image", in_register ? ".u64" : reference);
    std::string handle = in_register ? "%handle" : "image";
    if (is_independent(probe)) {
        parameters += fmt::format(", .param {} sampler", in_register ? ".u64" : ".samplerref");
        handle += in_register ? ", %handle" : ", sampler";
    }
    std::string code = probe.code;
    for (std::size_t at = 0; (at = code.find("HANDLE")) != std::string::npos;) code.replace(at, 6, handle);
    return fmt::format(R"(.version {}
.target {}{}
.address_size 64
{}
.visible .entry probe(.param .u64 operands, .param .u64 results, .param .u32 count{}) {{
    .reg .b32 %i<16>, %o<4>, %thread, %number;
    .reg .b16 %s<4>;
    .reg .b64 %d<2>, %handle, %address;
    .reg .pred %p;
    mov.u32 %thread, %tid.x;
    mov.u32 %number, %ctaid.x;
    mad.lo.u32 %thread, %number, {}, %thread;
    ld.param.u32 %number, [count];
    setp.ge.u32 %p, %thread, %number;
    @%p ret;
    ld.param.u64 %address, [operands];
    mad.wide.u32 %address, %thread, 64, %address;
    ld.v4.b32 {{%i0, %i1, %i2, %i3}}, [%address];
    ld.v4.b32 {{%i4, %i5, %i6, %i7}}, [%address + 16];
    ld.v4.b32 {{%i8, %i9, %i10, %i11}}, [%address + 32];
    ld.v4.b32 {{%i12, %i13, %i14, %i15}}, [%address + 48];
    mov.b32 %o0, 0;
    mov.b32 %o1, 0;
    mov.b32 %o2, 0;
    mov.b32 %o3, 0;
    {}
    {}
    ld.param.u64 %address, [results];
    mad.wide.u32 %address, %thread, 16, %address;
    st.v4.b32 [%address], {{%o0, %o1, %o2, %o3}};
    ret;
}}
)",
                       ptx_version(probe.target), probe.target, is_independent(probe) ? ", texmode_independent" : "",
                       probe.binding == Binding::module ? ".global " + reference + " image;" : "", parameters,
                       block_threads, in_register ? "ld.param.u64 %handle, [image];" : "", code);
}

Outcome run_probe(Context& context, const ContextOptions& options, const Probe& probe) {
    try {
        return launch(context, options, probe);
    } catch (const Error& error) {
        return {.error = error.what()};
    }
}

std::string first_difference(const Probe& probe, const Outcome& got, const Outcome& expected) {
    if (!got.error.empty()) return expected.error.empty() ? got.error : "";
    if (!expected.error.empty()) return "it ran, but should have failed: " + expected.error;
    if (got.results.size() != expected.results.size() || got.image.size() != expected.image.size())
        return "the results differ in size";
    for (std::size_t i = 0; i < got.results.size(); ++i) {
        if (got.results[i] == expected.results[i]) continue;
        return fmt::format("operands {:x} give {:08x}, not {:08x}", fmt::join(probe.operands[i], " "),
                           fmt::join(got.results[i], " "), fmt::join(expected.results[i], " "));
    }
    const auto [mine, theirs] = std::ranges::mismatch(got.image, expected.image);
    if (mine == got.image.end()) return "";
    return fmt::format("byte {} of the image is {:02x}, not {:02x}", mine - got.image.begin(),
                       std::to_integer<int>(*mine), std::to_integer<int>(*theirs));
}

Random::Random(std::string_view seed)
    : engine_([&] {
          std::uint32_t hash = 0;
          for (const char c : seed) hash = hash * 31 + static_cast<unsigned char>(c);
          return hash;
      }()) {}

ImageDesc describe(Shape shape, VkFormat format, Extent size, std::uint32_t levels) {
    const ShapeForm& form = form_of(shape);
    if (form.axes < 2) size.height = 1;
    if (form.axes < 3) size.depth = 1;
    if (form.cube) size.width = size.height;
    return {.format = format,
            .extent = size,
            .shape = shape,
            .layers = form.array ? 3U : 1U,
            .levels = std::min(levels, full_mip_count(size))};
}

HostImage random_image(Random& random, const ImageDesc& desc, int octaves) {
    HostImage image(desc);
    const FormatInfo& format = format_info(desc.format);
    for (std::byte& byte : image.bytes()) byte = static_cast<std::byte>(random.bits());
    for (std::size_t at = 0; format.type == ChannelType::sfloat && at < image.bytes().size();
         at += format.texel_bytes()) {
        Texel texel{};
        for (double& value : texel) {
            const float size = random.real(1, 2);
            value = std::ldexp(size, random.between(0, octaves - 1) - 2 * octaves / 3);
            if (random.bits() % 2 == 0) value = -value;
        }
        encode_texel(format, texel, &image.bytes()[at]);
    }
    return image;
}

}  // namespace texelink::probes
