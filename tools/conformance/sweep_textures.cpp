// tex and tld4, in each of their forms. Operands: %i4 is the level or dPdx.x, %i5 and %i6 the rest of dPdx, %i7 to %i9
// dPdy, and %i10 to %i12 the offset.

#include <algorithm>
#include <cmath>

#include "conformance/oracle.hpp"
#include "conformance/sweeps.hpp"
#include "support/text.hpp"

namespace texelink::probes {
namespace {

constexpr std::size_t fetches_per_case = 80;

struct Form {
    const ShapeForm& shape;
    std::string opcode;  ///< Such as tex.level or tld4.g.
    std::string result;
    bool integer = false;
    bool offset = false;
    bool predicate = false;  ///< The one that reports residency.
    Binding binding = Binding::object;

    [[nodiscard]] bool gathers() const { return opcode.starts_with("tld4"); }
};

std::string vector_of(unsigned first, unsigned count) {
    std::vector<std::string> items;
    for (unsigned i = 0; i < (count == 3 ? 4 : count); ++i)
        items.push_back(fmt::format("%i{}", first + std::min(i, count - 1)));
    return fmt::format("{{{}}}", fmt::join(items, ", "));
}

std::string spelling(const Form& form) {
    return fmt::format("{}.{}.{}.{}.{}", form.opcode, form.shape.ptx, form.result == "f16x2" ? "v2" : "v4", form.result,
                       form.integer ? "s32" : "f32");
}

std::string code_of(const Form& form) {
    std::string targets = form.result == "f16" ? "{%s0, %s1, %s2, %s3}" : "{%o0, %o1, %o2, %o3}";
    if (form.result == "f16x2") targets = "{%o0, %o1}";
    std::string code = fmt::format("{} {}{}, [HANDLE, {}]", spelling(form), targets, form.predicate ? "|%p" : "",
                                   coordinates(form.shape));
    const unsigned components = form.shape.cube ? 3 : form.shape.axes;
    if (form.opcode == "tex.level") code += ", %i4";
    if (form.opcode == "tex.grad") code += fmt::format(", {}, {}", vector_of(4, components), vector_of(7, components));
    if (form.offset) code += ", " + vector_of(10, form.shape.axes);
    code += form.predicate ? "; @!%p mov.b32 %o0, 0;" : ";";
    for (int k = 0; k < 4 && form.result == "f16"; ++k) code += fmt::format(" cvt.u32.u16 %o{0}, %s{0};", k);
    return code;
}

VkFormat pick_format(Random& random, const Form& form, Sampler& sampler) {
    while (true) {
        const FormatInfo& format = random.pick(formats());
        const bool is_signed = format.type == ChannelType::sint || format.type == ChannelType::snorm;
        if (form.result[0] == 'f' && !format.is_integer()) return format.format;
        if (form.result[0] == 'f' || format.type == ChannelType::sfloat || format.bits == 10 ||
            is_signed != (form.result == "s32"))
            continue;
        sampler.read_element = !format.is_integer();
        return format.format;
    }
}

Sampler pick_sampler(Random& random, const Form& form) {
    Sampler sampler{.filter = static_cast<Filter>(random.bits() % 4 / 3),
                    .mip_filter = static_cast<Filter>(random.bits() % 2),
                    .seamless = false};
    sampler.normalized =
        form.shape.cube || form.opcode == "tex.level" || form.opcode == "tex.grad" || random.bits() % 4 != 0;
    for (AddressMode& mode : sampler.address)
        mode = static_cast<AddressMode>(sampler.normalized ? random.bits() % 4 : random.bits() % 2 * 3);
    for (float& channel : sampler.border) channel = static_cast<float>(random.bits() % 2);
    // Gradients here are whole levels, which the approximations in hardware cannot move by half a level.
    if (form.opcode == "tex.grad") sampler.mip_filter = Filter::point;
    if (form.opcode != "tex.grad" && !form.integer && !form.gathers() && random.bits() % 2 == 0) {
        sampler.bias = random.real(-1, 1);
        sampler.min_lod = random.real(0, 1);
        sampler.max_lod = random.real(1, 4);
    }
    return sampler;
}

/// A direction whose largest component is 1, so that hardware's approximate division is exact.
std::size_t pick_direction(Random& random, Lookup& lookup) {
    const std::size_t major = random.bits() % 3;
    for (std::size_t axis = 0; axis < 3; ++axis)
        lookup.at[axis] = axis == major ? 2 * random.between(0, 1) - 1 : random.between(-4095, 4095) / 4096.0;
    return major;
}

Lookup pick_lookup(Random& random, const Form& form, const Probe& probe, Operands& operands) {
    const ImageDesc& desc = probe.image.desc();
    const std::array<float, 3> size{static_cast<float>(desc.extent.width), static_cast<float>(desc.extent.height),
                                    static_cast<float>(desc.extent.depth)};
    Lookup lookup{.layer = form.shape.array ? word(random.between(-1, 3)) : 0};
    for (std::size_t axis = 0; axis < form.shape.axes; ++axis) {
        const float scale = probe.sampler.normalized ? 1 : size[axis];
        lookup.at[axis] =
            form.integer ? std::floor(random.real(-1, size[axis] + 1)) : random.real(-1.25F * scale, 2.25F * scale);
        if (form.offset) lookup.offset[axis] = random.between(-8, 7) / (form.integer ? 3 : 1);
    }
    const std::size_t along =
        form.shape.cube ? (pick_direction(random, lookup) + 1) % 3 : random.bits() % form.shape.axes;
    const std::int32_t whole_level = random.between(0, static_cast<std::int32_t>(desc.levels) - 1);
    if (form.opcode == "tex.level") {
        lookup.level = form.integer ? static_cast<float>(whole_level) : random.real(-1, 4);
        operands[4] = form.integer ? word(whole_level) : word(static_cast<float>(*lookup.level));
    } else if (form.opcode == "tex.grad") {
        lookup.level = whole_level;
        operands[4 + 3 * (random.bits() % 2) + along] =
            word(std::ldexp(form.shape.cube ? 2 / size[0] : 1 / size[along], whole_level));
    }
    for (std::size_t axis = 0; axis < 3; ++axis) {
        operands[axis] =
            form.integer ? word(static_cast<std::int32_t>(lookup.at[axis])) : word(static_cast<float>(lookup.at[axis]));
        operands[10 + axis] = word(lookup.offset[axis]);
    }
    operands[3] = lookup.layer;
    return lookup;
}

Results as_result_type(Results values, const std::string& type) {
    if (!type.starts_with("f16")) return values;
    for (std::uint32_t& value : values) value = half_bits(value);
    return type == "f16" ? values : Results{values[0] | values[1] << 16, values[2] | values[3] << 16};
}

Case make_case(const Form& form, bool as_buffer = false) {
    const std::string name = fmt::format("{}{}{}{} by {}", spelling(form), as_buffer ? " on a buffer" : "",
                                         form.offset ? " with offset" : "", form.predicate ? " with predicate" : "",
                                         binding_names()[static_cast<std::size_t>(form.binding)]);
    Random random(name);
    Sampler sampler = pick_sampler(random, form);
    const Extent size{word(random.between(1, 21)), word(random.between(1, 13)), word(random.between(1, 6))};
    ImageDesc desc = describe(form.shape.shape, pick_format(random, form, sampler), size,
                              as_buffer || (form.opcode == "tex" && random.bits() % 2 == 0) ? 1 : 4);
    desc.gather = form.gathers() && random.bits() % 2 == 0;
    Case made{.row = fmt::format("{}{}", form.gathers() ? "tld4" : form.opcode, form.integer ? ", integer" : ""),
              .probe = {.name = fmt::format("{} ({})", name, to_string(desc)),
                        .image = random_image(random, desc),
                        .code = code_of(form),
                        .sampler = sampler,
                        .binding = form.binding,
                        .as_buffer = as_buffer},
              .cpu_only = form.binding != Binding::object};
    const Oracle oracle(made.probe.image, sampler);
    for (std::size_t i = 0; i < fetches_per_case; ++i) {
        const Lookup lookup = pick_lookup(random, form, made.probe, made.probe.operands.emplace_back());
        Results values = form.integer ? oracle.fetch(lookup) : oracle.sample(lookup);
        if (form.gathers())
            values = oracle.gather(lookup, static_cast<unsigned>(std::string_view("rgba").find(form.opcode.back())));
        made.expected.results.push_back(as_result_type(values, form.result));
    }
    return made;
}

void sweep_options(Form form, const Visit& visit) {
    for (const Binding binding : {Binding::object, Binding::parameter, Binding::module, Binding::independent}) {
        form.binding = binding;
        for (const bool offset : {false, true}) {
            form.offset = offset;
            if (!offset || !form.shape.cube) visit(make_case(form));
        }
    }
    if (form.result != "f32" || form.integer || form.shape.axes == 3) return;
    visit(make_case({form.shape, form.opcode, form.result, false, !form.shape.cube, true}));
}

}  // namespace

std::string coordinates(const ShapeForm& form) {
    constexpr std::array texts{"{%i0}",
                               "{%i0, %i1}",
                               "{%i0, %i1, %i2, %i2}",
                               "{%i3, %i0}",
                               "{%i3, %i0, %i1, %i1}",
                               "{%i0, %i1, %i2, %i2}",
                               "{%i3, %i0, %i1, %i2}"};
    return texts[static_cast<std::size_t>(form.shape)];
}

void sweep_textures(const Visit& visit) {
    for (const std::string result : {"f32", "u32", "s32", "f16", "f16x2"}) {
        for (const ShapeForm& shape : shape_forms) {
            for (const std::string opcode : {"tex", "tex.base", "tex.level", "tex.grad"}) {
                sweep_options({shape, opcode, result}, visit);
                if (!shape.cube && opcode != "tex.grad") sweep_options({shape, opcode, result, true}, visit);
            }
            for (const std::string opcode : {"tld4.r", "tld4.g", "tld4.b", "tld4.a"}) {
                if (shape.axes == 2 && !result.starts_with("f16")) sweep_options({shape, opcode, result}, visit);
            }
        }
        visit(make_case({form_of(Shape::d1), "tex", result, true}, true));
    }
}

}  // namespace texelink::probes
