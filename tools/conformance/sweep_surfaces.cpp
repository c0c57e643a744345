// suld, sust, sured and the queries, in each of their forms. Data to store is in %i4 to %i7.

#include <algorithm>
#include <cmath>
#include <cstring>

#include "conformance/oracle.hpp"
#include "conformance/sweeps.hpp"
#include "support/text.hpp"

namespace texelink::probes {
namespace {

constexpr std::size_t accesses_per_case = 80;
constexpr std::array<std::string_view, 3> policies{"trap", "clamp", "zero"};
constexpr std::array surface_bindings{Binding::object, Binding::parameter, Binding::module};

/// A probe of one surface instruction, with the image that it should leave.
class SurfaceCase {
public:
    SurfaceCase(const std::string& row, const std::string& spelling, const ShapeForm& shape, std::string_view policy,
                Binding binding, std::span<const FormatInfo> choices = formats())
        : random(spelling + binding_names()[static_cast<std::size_t>(binding)] + std::string(choices[0].name)),
          made{.row = row,
               .probe = {.name = {},
                         .image = random_image(random, describe(shape.shape, random.pick(choices).format,
                                                                {64, shape.cube ? 64U : 13U, 7}, 2)),
                         .surface = true,
                         .binding = binding},
               .cpu_only = binding != Binding::object},
          policy_(policy) {
        made.probe.name = fmt::format("{} by {} ({})", spelling, binding_names()[static_cast<std::size_t>(binding)],
                                      to_string(desc()));
        made.probe.level = random.bits() % 2;
        made.expected.image.assign(made.probe.image.bytes().begin(), made.probe.image.bytes().end());
    }

    [[nodiscard]] const ImageDesc& desc() const { return made.probe.image.desc(); }

    /// Adds an access of `size` bytes, with x in units of `step` bytes. Returns its place in the expected image, or
    /// null.
    std::byte* add_access(std::int32_t size, std::int32_t step) {
        const ShapeForm& shape = form_of(desc().shape);
        const Extent extent = desc().level_extent(made.probe.level);
        const auto row = static_cast<std::int32_t>(extent.width * format_info(desc().format).texel_bytes());
        const std::array<std::int32_t, 3> count{row / size, static_cast<std::int32_t>(extent.height),
                                                static_cast<std::int32_t>(desc().slice_count(made.probe.level))};
        const std::array used{true, shape.axes > 1, shape.axes > 2 || shape.array || shape.cube};
        const std::int32_t margin = policy_ == "trap" ? 0 : 2;
        std::array<std::int32_t, 3> wanted{};
        std::array<std::int32_t, 3> at{};
        for (std::size_t axis = 0; axis < 3; ++axis) {
            if (used[axis])
                wanted[axis] = random.between(axis == 2 && shape.axes < 3 ? 0 : -margin, count[axis] - 1 + margin);
            at[axis] = std::clamp(wanted[axis], 0, count[axis] - 1);
        }
        made.probe.operands.push_back({word(wanted[0] * size / step), word(wanted[1]), word(wanted[2]), word(wanted[2]),
                                       random.bits(), random.bits(), random.bits(), random.bits()});
        made.expected.results.emplace_back();
        if (at != wanted && policy_ == "zero") return nullptr;
        return &made.expected.image[desc().level_offset(made.probe.level) +
                                    static_cast<std::size_t>((at[2] * count[1] + at[1]) * row + at[0] * size)];
    }

    /// The data of the last access. Threads that store to one place get the same, since their order is open.
    std::span<std::uint32_t, 4> data_for(const std::byte* place) {
        const std::span<std::uint32_t, 4> data = std::span(made.probe.operands.back()).subspan<4, 4>();
        Random same(std::to_string(place != nullptr ? place - made.expected.image.data() : -1));
        for (std::uint32_t& value : data) value = same.bits();
        return data;
    }

    Random random;
    Case made;

private:
    std::string_view policy_;
};

ShapeForm instruction_form(const ShapeForm& shape) { return shape.cube ? form_of(Shape::d2_array) : shape; }

std::string list_of(std::string_view prefix, int first, int count) {
    std::vector<std::string> items(static_cast<std::size_t>(count));
    for (std::string& item : items) item = fmt::format("{}{}", prefix, first++);
    return fmt::format("{{{}}}", fmt::join(items, ", "));
}

std::string plain_code(bool store, const std::string& spelling, const ShapeForm& shape, int bytes, int width) {
    const std::string address = fmt::format("[HANDLE, {}]", coordinates(instruction_form(shape)));
    std::string data = list_of(bytes == 8 ? "%d" : "%s", 0, width);
    if (bytes == 4) data = store ? list_of("%i", 4, width) : list_of("%o", 0, width);
    std::string moves;
    for (int k = 0; k < width && bytes != 4; ++k) {
        if (bytes == 8) {
            moves += store ? fmt::format("mov.b64 %d{}, {}; ", k, list_of("%i", 4 + 2 * k, 2))
                           : fmt::format(" mov.b64 {}, %d{};", list_of("%o", 2 * k, 2), k);
        } else {
            moves += store ? fmt::format("cvt.u16.u32 %s{}, %i{}; ", k, 4 + k)
                           : fmt::format(" cvt.u32.u{} %o{}, %s{};", 8 * bytes, k, k);
        }
    }
    return store ? fmt::format("{}{} {}, {};", moves, spelling, address, data)
                 : fmt::format("{} {}, {};{}", spelling, data, address, moves);
}

Case plain_case(bool store, const ShapeForm& shape, int bytes, int width, std::string_view policy, Binding binding) {
    const std::string opcode = store ? "sust.b" : "suld.b";
    const std::string spelling = fmt::format("{}.{}{}.b{}.{}", opcode, instruction_form(shape).ptx,
                                             width > 1 ? fmt::format(".v{}", width) : "", 8 * bytes, policy);
    SurfaceCase test(fmt::format("{}, {}", opcode, policy), spelling, shape, policy, binding);
    test.made.probe.code = plain_code(store, spelling, shape, bytes, width);
    const auto piece = static_cast<std::size_t>(std::min(bytes, 4));
    const auto pieces = static_cast<std::size_t>(bytes == 8 ? 2 * width : width);
    for (std::size_t i = 0; i < accesses_per_case; ++i) {
        std::byte* place = test.add_access(bytes * width, 1);
        const std::span<std::uint32_t, 4> data = test.data_for(place);
        for (std::size_t k = 0; place != nullptr && k < pieces; ++k) {
            store ? std::memcpy(place + k * piece, &data[k], piece)
                  : std::memcpy(&test.made.expected.results.back()[k], place + k * piece, piece);
        }
    }
    return test.made;
}

/// Makes `value` an interesting operand for the format, and returns the code that sust.p stores for it.
std::uint32_t formatted_code(const FormatInfo& format, std::uint32_t& value) {
    const std::int64_t limit = std::int64_t{1} << (format.bits - 1);
    const std::int32_t number = static_cast<std::int32_t>(value) >> value % 32;
    if (format.is_integer()) value = word(number);
    if (format.type == ChannelType::uint)
        return static_cast<std::uint32_t>(std::min<std::int64_t>(value, 2 * limit - 1));
    if (format.type == ChannelType::sint)
        return static_cast<std::uint32_t>(std::clamp<std::int64_t>(number, -limit, limit - 1));
    value = word(static_cast<float>(number) * 0x1p-16F);
    return format.bits == 32 ? value : half_bits(value, true);
}

Case formatted_case(const ShapeForm& shape, const FormatInfo& format, int width, std::string_view policy) {
    const std::string spelling = fmt::format("sust.p.{}{}.b32.{}", instruction_form(shape).ptx,
                                             width > 1 ? fmt::format(".v{}", width) : "", policy);
    SurfaceCase test("sust.p", spelling, shape, policy, Binding::object, std::span(&format, 1));
    test.made.probe.code = plain_code(true, spelling, shape, 4, width);
    const auto size = static_cast<std::int32_t>(format.texel_bytes());
    for (std::size_t i = 0; i < accesses_per_case; ++i) {
        std::byte* place = test.add_access(size, size);
        const std::span<std::uint32_t, 4> data = test.data_for(place);
        for (std::size_t c = 0; place != nullptr && c < format.channels; ++c) {
            const std::uint32_t code = c < static_cast<std::size_t>(width) ? formatted_code(format, data[c]) : 0;
            std::memcpy(place + c * format.bits / 8, &code, format.bits / 8);
        }
    }
    return test.made;
}

template <class T>
void combine(std::string_view operation, std::byte* place, const std::uint32_t* operand) {
    T old{};
    T value{};
    std::memcpy(&old, place, sizeof old);
    std::memcpy(&value, operand, sizeof value);
    if (operation == "add") old = static_cast<T>(static_cast<std::uint64_t>(old) + static_cast<std::uint64_t>(value));
    if (operation == "min") old = std::min(old, value);
    if (operation == "max") old = std::max(old, value);
    if (operation == "and") old &= value;
    if (operation == "or") old |= value;
    std::memcpy(place, &old, sizeof old);
}

/// `form` is such as b.min.s32. A formatted reduction takes its sign from the image.
Case reduction_case(const ShapeForm& shape, const std::string& form, std::string_view policy, bool signed_image) {
    const std::vector<std::string> parts = split(form, '.');
    const bool wide = parts[2].ends_with("64");
    const bool is_signed = parts[0] == "p" ? signed_image : parts[2][0] == 's';
    const std::string spelling = fmt::format("sured.{}.{}.{}.{}.{}", parts[0], parts[1], shape.ptx, parts[2], policy);
    SurfaceCase test(
        "sured", spelling, shape, policy, Binding::object,
        std::span(&format_info(fmt::format("{}32_{}int", wide ? "rg" : "r", signed_image ? 's' : 'u')), 1));
    test.made.probe.code = fmt::format("mov.b64 %d0, {{%i4, %i5}}; {} [HANDLE, {}], {};", spelling, coordinates(shape),
                                       wide ? "%d0" : "%i4");
    constexpr std::array by_type{combine<std::uint32_t>, combine<std::int32_t>, combine<std::uint64_t>,
                                 combine<std::int64_t>};
    const std::int32_t size = wide ? 8 : 4;
    for (std::size_t i = 0; i < accesses_per_case; ++i) {
        std::byte* place = test.add_access(size, parts[0] == "p" ? size : 1);
        if (place != nullptr)
            by_type[(wide ? 2U : 0U) + (is_signed ? 1U : 0U)](parts[1], place, &test.made.probe.operands.back()[4]);
    }
    return test.made;
}

void sweep_plain(const ShapeForm& shape, std::string_view policy, const Visit& visit) {
    for (const Binding binding : surface_bindings) {
        for (const int bytes : {1, 2, 4, 8}) {
            for (const int width : {1, 2, 4}) {
                if (bytes * width > 16 || (shape.cube && (binding != Binding::object || width > 1))) continue;
                for (const bool store : {false, true}) visit(plain_case(store, shape, bytes, width, policy, binding));
            }
        }
    }
}

struct Query {
    std::string name;
    std::uint32_t answer;
    bool loads_on_gpu = false;
};

/// The answers for an rg16_sint image of 21x13x6, less the axes that it lacks, with three levels.
std::vector<Query> queries_for(const ImageDesc& desc, bool surface) {
    const ShapeForm& shape = form_of(desc.shape);
    const Extent size = desc.level_extent(surface ? 1 : 0);
    std::vector<Query> queries{{"width", size.width, true},
                               {"channel_order", 0x10b2},
                               {"channel_data_type", 0x10d8},
                               {"array_size", shape.array ? 3U : 0U}};
    if (shape.axes > 1 || shape.array) queries.push_back({"height", shape.axes > 1 ? size.height : 3, true});
    if (shape.axes == 3) queries.push_back({"depth", size.depth, true});
    if (shape.axes == 2 && (shape.array || shape.cube) && !(shape.cube && surface))
        queries.push_back({"depth", shape.array ? 3U : 0U, true});
    if (surface) {
        queries.push_back({"memory_layout", 0});
        return queries;
    }
    queries.insert(queries.end(), {{"level.width", desc.level_extent(2).width, true},
                                   {"num_mipmap_levels", 3},
                                   {"num_samples", 0},
                                   {"normalized_coords", 1},
                                   {"filter_mode", 0},
                                   {"addr_mode_0", 0},
                                   {"addr_mode_1", 1},
                                   {"addr_mode_2", 4}});
    if (shape.axes == 3) queries.insert(queries.end(), {{"level.height", 3, true}, {"level.depth", 1, true}});
    return queries;
}

Case query_case(const ImageDesc& desc, bool surface, Binding binding, const std::string& code, std::uint32_t answer,
                bool loads_on_gpu) {
    const std::string spelling = code.substr(0, code.find(' '));
    Case made{.row = spelling.substr(0, spelling.find('.')),
              .probe = {.name = fmt::format("{} by {} ({})", spelling,
                                            binding_names()[static_cast<std::size_t>(binding)], to_string(desc)),
                        .image = HostImage(desc),
                        .code = code,
                        .operands = {{2}},
                        .sampler = {.address = {AddressMode::wrap, AddressMode::mirror, AddressMode::border}},
                        .surface = surface,
                        .level = 1,
                        .binding = binding},
              .expected = {{{answer}}},
              .cpu_only = !loads_on_gpu || binding != Binding::object};
    if (surface) made.expected.image.resize(desc.packed_size());
    return made;
}

}  // namespace

void sweep_surfaces(const Visit& visit) {
    for (const ShapeForm& shape : shape_forms) {
        for (const std::string_view policy : policies) {
            sweep_plain(shape, policy, visit);
            for (const std::string form :
                 {"b.add.u32", "b.add.s32", "b.add.u64", "b.min.u32", "b.min.s32", "b.min.u64", "b.min.s64",
                  "b.max.u32", "b.max.s32", "b.max.u64", "b.max.s64", "b.and.b32", "b.or.b32",  "p.add.b32",
                  "p.min.b32", "p.max.b32", "p.and.b32", "p.or.b32",  "p.min.b64", "p.max.b64"}) {
                if (!shape.array && !shape.cube) visit(reduction_case(shape, form, policy, policy == "clamp"));
            }
        }
        std::size_t turn = 0;
        for (const FormatInfo& format : formats()) {
            if (!format.is_integer() && format.type != ChannelType::sfloat) continue;
            visit(formatted_case(shape, format, 1 << (turn + turn / 3) % 3, policies[turn / 3 % 3]));
            ++turn;
        }
    }
}

void sweep_queries(const Visit& visit) {
    for (const ShapeForm& shape : shape_forms) {
        const ImageDesc desc = describe(shape.shape, VK_FORMAT_R16G16_SINT, {21, 13, 6}, 3);
        for (const Binding binding : surface_bindings) {
            for (const bool surface : {false, true}) {
                for (const auto& [name, answer, loads_on_gpu] : queries_for(desc, surface)) {
                    const std::string code = fmt::format("{}.{}.b32 %o0, [HANDLE]{};", surface ? "suq" : "txq", name,
                                                         name.starts_with("level") ? ", %i0" : "");
                    visit(query_case(desc, surface, binding, code, answer, loads_on_gpu));
                }
                for (const std::string type : {"texref", "samplerref", "surfref"}) {
                    const bool holds = binding != Binding::object && type == (surface ? "surfref" : "texref");
                    Case made = query_case(desc, surface, binding,
                                           fmt::format("istypep.{} %p, %d0; selp.u32 %o0, 1, 2, %p;", type),
                                           holds ? 1 : 2, true);
                    made.probe.code = "mov.u64 %d0, HANDLE; " + made.probe.code;
                    visit(made);
                }
            }
        }
    }
}

}  // namespace texelink::probes
