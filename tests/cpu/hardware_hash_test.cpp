// The hashes of an RTX 3060's results, made by the recipes in the reference data's SOURCES.md.

#include <cmath>
#include <map>
#include <sstream>

#include "harness/lookups.hpp"
#include "texelink/io/files.hpp"

namespace texelink::test {
namespace {

using enum AddressMode;

constexpr VkFormat r32 = VK_FORMAT_R32_SFLOAT;
constexpr VkFormat rgba32 = VK_FORMAT_R32G32B32A32_SFLOAT;

class Recipes {
public:
    explicit Recipes(Rig& rig) : rig_(rig) {}

    std::map<std::string, std::uint64_t> all() {
        filtering();
        layers();
        cubes();
        gather();
        mipmaps();
        gradients();
        return hashes_;
    }

private:
    using Range = std::pair<float, float>;

    std::uint32_t next() { return state_ = state_ * 1664525 + 1013904223; }
    float uniform(Range range) {
        return range.first + (range.second - range.first) * static_cast<float>(next() >> 8) / 0x1p24F;
    }

    void start(const std::string& group, std::uint32_t seed) {
        group_ = group;
        state_ = seed;
    }

    template <class Draw>
    HostImage texels(const ImageDesc& desc, Draw draw) {
        std::vector<decltype(draw(0.0F))> values(desc.packed_size() / sizeof draw(0.0F));
        for (std::size_t i = 0; i < values.size(); ++i) values[i] = draw(static_cast<float>(i));
        return image_of(desc, values);
    }
    HostImage floats(const ImageDesc& desc, float size) {
        return texels(desc, [&](float) { return uniform({-size, size}); });
    }
    HostImage bytes(Extent size) {
        return texels({.extent = size}, [&](float) { return static_cast<std::uint8_t>(next() >> 24); });
    }

    std::vector<Point> points(std::size_t count, const std::vector<Range>& axes,
                              const std::function<void(Point&, std::size_t)>& finish = {}) {
        std::vector<Point> list(count);
        for (std::size_t i = 0; i < count; ++i) {
            for (std::size_t axis = 0; axis < axes.size(); ++axis)
                *std::array{&list[i].x, &list[i].y, &list[i].z}[axis] = uniform(axes[axis]);
            if (finish) finish(list[i], i);
        }
        return list;
    }

    static Sampler state(AddressMode mode, bool normalized, bool linear = true, bool linear_mips = true) {
        return Sampler{.filter = linear ? Filter::linear : Filter::point,
                       .mip_filter = linear_mips ? Filter::linear : Filter::point,
                       .normalized = normalized,
                       .seamless = false}
            .with(mode);
    }

    void hash(const std::string& name, const HostImage& image, const Sampler& sampler, const std::vector<Point>& at,
              const std::string& opcode = "tex") {
        const FormatInfo& format = format_info(image.desc().format);
        std::uint64_t value = 1469598103934665603;
        for (const std::array<float, 4>& result :
             look_up(rig_, image, sampler, opcode, at, format.is_integer() ? "s32" : "f32")) {
            for (const std::byte byte :
                 std::as_bytes(std::span(result).first(opcode.starts_with("tld4") ? 4 : format.channels)))
                value = (value ^ std::to_integer<std::uint64_t>(byte)) * 1099511628211;
        }
        hashes_[group_ + " " + name] = value;
    }

    void filtering() {
        start("filtering", 12345);
        hash("A", image_of({.format = r32, .extent = {4}, .shape = Shape::d1}, std::vector<float>{0, 1, 1, 1}),
             state(clamp, false),
             points(2048, {}, [](Point& point, std::size_t i) { point.x = static_cast<float>(i) / 1024; }));
        const HostImage row = floats({.format = r32, .extent = {16}, .shape = Shape::d1}, 100);
        for (std::size_t i = 0; i < 4; ++i)
            hash(fmt::format("B{}", i), row, state(std::array{wrap, clamp, mirror, border}[i], true),
                 points(1024, {{-1.5F, 2.5F}}));
        hash("Bu", row, state(clamp, false), points(1024, {{-2, 18}}));
        const HostImage colors = floats({.format = rgba32, .extent = {7, 5}}, 10);
        hash("Cc", colors, state(clamp, false), points(1024, {{-1, 8}, {-1, 6}}));
        hash("Cb", colors, state(border, false), points(1024, {{-1, 8}, {-1, 6}}));
        const HostImage codes = bytes({6, 6});
        hash("D", codes, state(wrap, true), points(1024, {{-1, 2}, {-1, 2}}));
        for (int i = 0; i < 36; ++i) next();
        const std::vector<Point> at = points(1024, {{-1, 7}, {-1, 7}});
        hash("Dh",
             texels({.format = VK_FORMAT_R16_SFLOAT, .extent = {6, 6}},
                    [&](float) { return static_cast<std::uint16_t>(0x3c00 ^ (next() & 0x83ff)); }),
             state(clamp, false), at);
        const HostImage volume = floats({.format = r32, .extent = {4, 3, 5}, .shape = Shape::d3}, 5);
        hash("E", volume, state(clamp, false), points(1024, {{-1, 5}, {-1, 4}, {-1, 6}}));
    }

    void layers() {
        start("layers", 777);
        const auto layer = [&](Point& point, std::size_t) { point.layer = static_cast<std::int32_t>(next() % 7) - 2; };
        const HostImage rows = floats({.format = r32, .extent = {5}, .shape = Shape::d1_array, .layers = 3}, 50);
        for (int i = 0; i < 4; ++i)
            hash(fmt::format("L1{:02b}", i), rows, state(i % 2 == 0 ? clamp : border, false, i >= 2),
                 points(1024, {{-1, 6}}, layer));
        const HostImage sheets = floats({.format = rgba32, .extent = {4, 3}, .shape = Shape::d2_array, .layers = 3}, 9);
        for (int f = 0; f < 2; ++f)
            hash(fmt::format("L2{}", f), sheets, state(clamp, false, f == 1), points(1024, {{-1, 5}, {-1, 4}}, layer));
    }

    void cubes() {
        const std::vector<Range> anywhere(3, {-2, 2});
        const ImageDesc desc{.format = r32, .extent = {4, 4}, .shape = Shape::cube};
        const HostImage cube =
            texels(desc, [&](float k) { return 100 * std::floor(k / 16) + std::fmod(k, 16.0F) + uniform({0, 0.5F}); });
        const auto ties = [](Point& point, std::size_t i) {
            if (i % 8 == 1 || i % 8 == 3) point.y = point.x;
            if (i % 8 == 2 || i % 8 == 3) point.z = i % 8 == 2 ? -point.x : point.x;
            if (i % 8 == 4) point.x = 0;
        };
        for (int f = 0; f < 2; ++f)
            hash(fmt::format("C{}", f), cube, state(clamp, true, f == 1), points(1024, anywhere, ties));
        const HostImage pair = texels({.format = r32, .extent = {4, 4}, .shape = Shape::cube_array, .layers = 2},
                                      [&](float k) { return k + uniform({0, 0.5F}); });
        const auto which = [&](Point& point, std::size_t) { point.layer = static_cast<std::int32_t>(next() % 4) - 1; };
        for (int f = 0; f < 2; ++f)
            hash(fmt::format("CL{}", f), pair, state(clamp, true, f == 1), points(1024, anywhere, which));
        const std::vector<Point> at = points(1024, anywhere);
        for (std::size_t i = 0; i < 6; ++i) {
            hash(fmt::format("CM{}{}", i / 3, i % 3), texels(desc, [](float k) { return 1.25F * k - 20; }),
                 state(std::array{wrap, border, mirror}[i % 3], true, i >= 3), at);
        }
    }

    void gather() {
        start("gather", 555);
        const HostImage colors = floats({.format = rgba32, .extent = {5, 4}, .gather = true}, 9);
        for (std::size_t m = 0; m < 3; ++m) {
            const std::vector<Point> at =
                m < 2 ? points(512, {{-1, 6}, {-1, 5}}) : points(512, {{-1.3F, 2.3F}, {-1.3F, 2.3F}});
            for (int c = 0; c < 4; ++c)
                hash(fmt::format("F{}{}", m, c), colors, state(std::array{clamp, border, wrap}[m], m == 2), at,
                     fmt::format("tld4.{}", "rgba"[c]));
        }
        const HostImage codes = bytes({4, 4});
        hash("U", codes, state(clamp, false), points(512, {{-1, 5}, {-1, 5}}), "tld4.b");
        const HostImage integers =
            texels({.format = VK_FORMAT_R32G32_SINT, .extent = {4, 4}}, [&](float) { return next(); });
        hash("I", integers, state(clamp, false), points(512, {{-1, 5}, {-1, 5}}), "tld4.g");
    }

    void mipmaps() {
        start("mipmaps", 4242);
        const Range around{-0.2F, 1.2F};
        const HostImage sheet = floats({.format = r32, .extent = {16, 8}, .levels = 5}, 100);
        std::vector<Point> at =
            points(2048, {around, around}, [&](Point& point, std::size_t) { point.level = uniform({-1.5F, 6.5F}); });
        const std::map<std::string, std::array<float, 3>> settings{
            {"PP", {0, 0, 100}},          {"PL", {0, 0, 100}},          {"LP", {0, 0, 100}},
            {"LL", {0, 0, 100}},          {"LLb", {-0.3F, 0, 100}},     {"LLb2", {0.61F, 0, 100}},
            {"LLc", {0.17F, 0.7F, 2.3F}}, {"PLc", {-1.1F, 0.33F, 3.1F}}};
        for (const auto& [name, levels] : settings) {
            Sampler sampler = state(clamp, true, name[0] == 'L', name[1] == 'L');
            std::tie(sampler.bias, sampler.min_lod, sampler.max_lod) = std::tuple_cat(levels);
            hash("2L" + name, sheet, sampler, at, "tex.level");
            hash("2B" + name, sheet, sampler, at);
        }
        const HostImage row = floats({.format = r32, .extent = {16}, .shape = Shape::d1, .levels = 5}, 50);
        const HostImage volume = floats({.format = r32, .extent = {8, 4, 8}, .shape = Shape::d3, .levels = 4}, 50);
        at = points(1024, {around, around, around}, [&](Point& point, std::size_t) { point.level = uniform({-1, 5}); });
        for (int i = 0; i < 8; ++i) {
            Sampler sampler = state(clamp, true, (i & 2) != 0, (i & 1) != 0);
            sampler.bias = i < 4 ? 0.3F : -0.45F;
            hash(fmt::format("{}D{:02b}", i < 4 ? 1 : 3, i % 4), i < 4 ? row : volume, sampler, at, "tex.level");
        }
    }

    Point sloped_point(int mode, std::uint32_t first_exponent, std::uint32_t last_exponent) {
        const std::uint32_t exponent = first_exponent + (next() >> 8) % (last_exponent - first_exponent + 1);
        const float size = std::ldexp(uniform({1, 2}), -static_cast<int>(exponent));
        std::array<float, 4> g{};
        for (float& component : g) {
            component = size * uniform({0.125F, 1});
            if ((next() >> 8 & 1) != 0) component = -component;
        }
        if (mode == 1) {
            const float factor = uniform({-1.5F, 1.5F});
            g = {g[0], g[1], g[0] * factor, g[1] * factor};
        }
        if (mode == 2) g[next() >> 8 & 3] = 0;
        return {uniform({-0.25F, 1.25F}), uniform({-0.25F, 1.25F}), 0, 0, g[0], {g[1], 0, g[2], g[3]}};
    }

    void gradients() {
        struct Texture {
            std::string name;
            Extent size;
            std::uint32_t first_exponent;
            std::uint32_t last_exponent;
            Sampler sampler{};
        };
        const std::vector<Texture> textures{
            {"trilinear-1024x512", {1024, 512}, 1, 13},
            {"trilinear-wrap", {256, 256}, 1, 11, linear_wrap},
            {"nearest-level", {512, 512}, 1, 12, point_clamp},
            {"bias-clamps", {1024, 1024}, 1, 13, {.bias = 0.75F, .min_lod = 1.5F, .max_lod = 6.25F}},
            {"tiny-8x8", {8, 8}, 0, 6},
            {"npot-100x60", {100, 60}, 0, 9},
            {"npot-1023x1025", {1023, 1025}, 1, 13},
            {"npot-wrap-300x200", {300, 200}, 1, 11, linear_wrap},
            {"npot-nearest-level-129x257", {129, 257}, 1, 11, point_clamp},
            {"npot-3x5", {3, 5}, 0, 6},
            {"npot-4097x100", {4097, 100}, 1, 15}};
        for (const Texture& texture : textures) {
            start("gradients", 20261010 ^ (31 * texture.size.width + 7 * texture.size.height));
            const ImageDesc desc{.format = r32, .extent = texture.size, .levels = full_mip_count(texture.size)};
            std::vector<float> values;
            for (std::uint32_t level = 0; level < desc.levels; ++level) {
                for (const std::size_t end = desc.level_offset(level + 1) / 4; values.size() < end;)
                    values.push_back(static_cast<float>(next() >> 8 & 65535) / 64 + static_cast<float>(1000 * level));
            }
            for (int mode = 0; mode < 3; ++mode) {
                hash(fmt::format("2d-{}/mode{}", texture.name, mode), image_of(desc, values), texture.sampler,
                     points(6000, {},
                            [&](Point& point, std::size_t) {
                                point = sloped_point(mode, texture.first_exponent, texture.last_exponent);
                            }),
                     "tex.grad");
            }
        }
    }

    Rig& rig_;
    std::string group_;
    std::uint32_t state_ = 0;
    std::map<std::string, std::uint64_t> hashes_;
};

EXECUTOR_TEST_UNLESS("every hash of an RTX 3060's fetches is reproduced", without_data()) {
    const auto check = [&] {
        const std::map<std::string, std::uint64_t> hashes = Recipes(rig).all();
        std::istringstream file(read_text_file(data_path("texture/rtx3060_hashes.tsv")));
        std::string group;
        std::string name;
        std::getline(file, name);
        int rows = 0;
        for (std::uint64_t expected = 0; file >> group >> name >> std::hex >> expected; ++rows)
            CHECK_MESSAGE(hashes.at(fmt::format("{} {}", group, name)) == expected, group, " ", name);
        CHECK(rows >= 86);
    };
    rig.target == Target::cpu ? for_each_simd_target(check) : check();
}

}  // namespace
}  // namespace texelink::test
