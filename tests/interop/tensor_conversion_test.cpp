// to_tensor() and to_image(), against the host's conversions of single texels and plain arithmetic in doubles.

#include <cmath>
#include <numeric>
#include <random>

#include "conformance/narrow_oracle.hpp"
#include "conformance/sweeps.hpp"
#include "harness/cuda_application.hpp"
#include "harness/in_queue.hpp"
#include "texelink/tensor.hpp"

namespace texelink::test {
namespace {

using enum DataType;
using enum TensorLayout;
using Bytes = std::vector<std::uint8_t>;
using Floats = std::vector<float>;

constexpr auto invalid = ErrorCode::invalid_argument;
constexpr VkFormat rgba32 = VK_FORMAT_R32G32B32A32_SFLOAT;

template <class T>
Image image_of(Rig& rig, const ImageDesc& desc, const std::vector<T>& texels) {
    Image image = rig.context().create_image(desc);
    image.upload_bytes(std::as_bytes(std::span(texels)));
    return image;
}

template <class T>
std::vector<T> elements_from(Rig& rig, const Image& image, const TensorDesc& desc, const TensorConversion& how = {}) {
    const Tensor tensor = Tensor::create(rig.context(), desc);
    to_tensor(rig.context(), image, tensor, how);
    return values_of<T>(*tensor.buffer());
}

template <class T, class Element>
std::vector<T> texels_from(Rig& rig, const std::vector<Element>& elements, const TensorDesc& desc,
                           const ImageDesc& wanted, const TensorConversion& how = {}) {
    const Image image = rig.context().create_image(wanted);
    to_image(rig.context(), Tensor(rig.buffer(elements), desc), image, how);
    return values_of<T>(image.download_bytes());
}

void check_near(const Floats& got, const std::vector<double>& wanted, double tolerance) {
    REQUIRE(got.size() == wanted.size());
    for (std::size_t i = 0; i < got.size(); ++i) {
        if (std::abs(got[i] - wanted[i]) <= tolerance) continue;
        FAIL_CHECK("element ", i, " is ", got[i], ", not ", wanted[i]);
        return;
    }
}

/// Every bit is random, but floats are finite.
HostImage random_image(const ImageDesc& desc) {
    HostImage image(desc);
    const FormatInfo& format = format_info(desc.format);
    std::minstd_rand engine(desc.format);
    for (std::byte& byte : image.bytes()) byte = static_cast<std::byte>(engine() >> 8);
    for (std::size_t end = format.bits / 8; format.type == ChannelType::sfloat && end <= image.bytes().size();
         end += format.bits / 8)
        image.bytes()[end - 1] &= std::byte{0xbf};
    return image;
}

/// What an `f32` tensor holds of one level.
std::vector<double> values_in(const HostImage& image, std::uint32_t level, TensorLayout layout) {
    const FormatInfo& format = format_info(image.desc().format);
    const VkFormat no_curve = format.bgra ? VK_FORMAT_B8G8R8A8_UNORM : VK_FORMAT_R8G8B8A8_UNORM;
    const HostImage stored = format.type == ChannelType::srgb ? image.converted(no_curve) : image;
    const auto [width, height, depth] = image.desc().level_extent(level);
    const std::uint32_t plane = width * height;
    std::vector<double> values;
    for (std::uint32_t i = 0; i < image.desc().slice_count(level) * plane * format.channels; ++i) {
        const std::uint32_t texel = layout == chw ? i % plane : i / format.channels % plane;
        const std::uint32_t channel = layout == chw ? i / plane % format.channels : i % format.channels;
        const TexelIndex at{texel % width, texel / width, i / plane / format.channels, level};
        values.push_back(static_cast<float>(stored.get(at)[channel]));
    }
    return values;
}

EXECUTOR_TEST("every format and shape gives its values to a tensor, and gets its own codes back from one") {
    Context& context = rig.context();
    std::uint32_t turn = 0;
    for (const FormatInfo& format : formats()) {
        ++turn;
        const Shape shape = probes::shape_forms[turn % probes::shape_forms.size()].shape;
        const ImageDesc desc = probes::describe(shape, format.format, {13, 6, 5}, 2);
        const TensorConversion how{.layout = turn % 2 == 0 ? hwc : chw, .level = turn / 2 % 2};
        INFO(to_string(desc), " level ", how.level, " as ", to_string(how.layout));
        const HostImage contents = random_image(desc);
        const Image image = context.create_image(contents);
        const TensorDesc codes = tensor_for(desc, how.layout, how.level);
        // A texture unit widens these two to 16 bits first.
        const bool is_widened = format.bits == 10 || (format.type == ChannelType::snorm && format.bits == 8);
        check_near(elements_from<float>(rig, image, {f32, codes.shape}, how),
                   values_in(contents, how.level, how.layout), is_widened ? 1e-4 : 0);

        const Tensor tensor = Tensor::allocate(context, codes);
        const Image back = context.create_image(desc);
        context.compute({reads(image), writes(tensor), writes(back)}, [&](ComputePass& pass) {
            to_tensor(pass, image, tensor, how);
            to_image(pass, tensor, back, how);
        });
        std::vector<std::byte> expected(desc.packed_size());
        for (std::size_t i = desc.level_offset(how.level); i < desc.level_offset(how.level + 1); ++i)
            expected[i] = contents.bytes()[i];
        CHECK(back.download_bytes() == expected);
    }
}

EXECUTOR_TEST("all 256 bytes come back exactly through any image that holds them, and are a 255th each") {
    Bytes codes(256);
    std::iota(codes.begin(), codes.end(), 0);
    const TensorDesc grey{u8, {2, 128}};
    const Tensor bytes(rig.buffer(codes), grey);
    for (const VkFormat format : {VK_FORMAT_R8_UNORM, VK_FORMAT_B8G8R8A8_SRGB, VK_FORMAT_R16_SFLOAT, rgba32,
                                  VK_FORMAT_R16_UNORM, VK_FORMAT_A2B10G10R10_UNORM_PACK32, VK_FORMAT_R32_SINT}) {
        const Image image = rig.context().create_image({format, {128, 2}});
        to_image(rig.context(), bytes, image);
        CHECK_MESSAGE(elements_from<std::uint8_t>(rig, image, grey) == codes, format_info(format).name);
    }
    Floats quotients;
    for (const std::uint8_t code : codes) quotients.push_back(static_cast<float>(code) / 255);
    CHECK(texels_from<float>(rig, codes, grey, {VK_FORMAT_R32_SFLOAT, {128, 2}}) == quotients);
}

EXECUTOR_TEST("narrow floats are rounded as their formats say, and read exactly") {
    for (const auto& [type, format] : {std::pair{f16, narrow::f16},
                                       {bf16, narrow::bf16},
                                       {e4m3, narrow::e4m3},
                                       {e5m2, narrow::e5m2},
                                       {ue5m3, narrow::ue5m3},
                                       {ue8m0, narrow::ue8m0}}) {
        const DataTypeInfo& info = data_type_info(type);
        INFO(info.name);
        Floats values{0, 1, 448, 465, 57344, 65519, 65520, 1e30F, 1e-7F, 1.0625F, 1.1875F, 1.00390625F, INFINITY, NAN};
        std::minstd_rand engine(1);
        while (values.size() < 200)
            values.push_back(
                std::ldexp(static_cast<float>(engine() % 8192) - 4096, static_cast<int>(engine() % 32) - 26));
        const ImageDesc row{VK_FORMAT_R32_SFLOAT, {200}};
        const Bytes stored = elements_from<std::uint8_t>(rig, image_of(rig, row, values), {type, {1, 200}});
        const Floats back = texels_from<float>(rig, stored, {type, {1, 200}}, row);
        const narrow::Mode mode = narrow::resolve(format, info.size == 1 ? narrow::satfinite : narrow::rn);
        for (std::size_t i = 0; i < values.size(); ++i) {
            const unsigned code = info.size == 1 ? stored[i] : stored[2 * i] + 256U * stored[2 * i + 1];
            CHECK_MESSAGE(code == probes::narrow_code(format, values[i], mode), values[i]);
            CHECK((std::isnan(values[i]) ? std::isnan(back[i]) : back[i] == probes::narrow_value(format, code)));
        }
    }
}

template <class T>
void check_numbers(Rig& rig, DataType type, const std::vector<T>& wanted, const Floats& back) {
    INFO(data_type_info(type).name);
    const ImageDesc row{VK_FORMAT_R32_SFLOAT, {5}};
    CHECK(elements_from<T>(rig, image_of(rig, row, Floats{-3, 0, 0.25F, 2.5F, 1e10F}), {type, {1, 5}}) == wanted);
    CHECK(texels_from<float>(rig, wanted, {type, {1, 5}}, row) == back);
}

EXECUTOR_TEST("beside floats, short integers are codes, and wide ones are numbers") {
    check_numbers<std::uint8_t>(rig, u8, {0, 0, 64, 255, 255}, {0, 0, 64 / 255.0F, 1, 1});
    check_numbers<std::int8_t>(rig, i8, {-128, 0, 32, 127, 127}, {-128 / 127.0F, 0, 32 / 127.0F, 1, 1});
    check_numbers<std::uint16_t>(rig, u16, {0, 0, 16384, 65535, 65535}, {0, 0, 16384 / 65535.0F, 1, 1});
    check_numbers<std::int32_t>(rig, i32, {-3, 0, 0, 2, INT32_MAX}, {-3, 0, 0, 2, 0x1p31F});
    check_numbers<std::uint32_t>(rig, u32, {0, 0, 0, 2, UINT32_MAX}, {0, 0, 0, 2, 0x1p32F});
    check_numbers<std::int64_t>(rig, i64, {-3, 0, 0, 2, 10'000'000'000}, {-3, 0, 0, 2, 1e10F});
    check_numbers<std::uint64_t>(rig, u64, {0, 0, 0, 2, 10'000'000'000}, {0, 0, 0, 2, 1e10F});
    check_numbers<double>(rig, f64, {-3, 0, 0.25, 2.5, 1e10}, {-3, 0, 0.25F, 2.5F, 1e10F});
    check_numbers<std::uint8_t>(rig, boolean, {1, 0, 1, 1, 1}, {1, 0, 1, 1, 1});
}

EXECUTOR_TEST("an image of integers keeps its numbers, as far as the other side holds them") {
    using Words = std::vector<std::uint32_t>;
    using Ints = std::vector<std::int32_t>;
    using Longs = std::vector<std::int64_t>;
    const ImageDesc ids{VK_FORMAT_R32_UINT, {3}};
    const Image image = image_of(rig, ids, Words{7, 0x1000001, 0xffffffff});
    CHECK(elements_from<int>(rig, image, {i32, {1, 1, 3}}, {nhw}) == Ints{7, 0x1000001, -1});
    CHECK(elements_from<std::int64_t>(rig, image, {i64, {1, 3}}) == Longs{7, 0x1000001, 0xffffffff});
    CHECK(elements_from<std::uint8_t>(rig, image, {u8, {1, 3}}) == Bytes{7, 255, 255});
    CHECK(elements_from<int>(rig, image, {i32, {1, 6}}) == Ints{7, 7, 0x1000001, 0x1000001, -1, -1});
    const Image signs = image_of(rig, {VK_FORMAT_R16_SINT, {2}}, std::vector<std::int16_t>{-300, 300});
    CHECK(elements_from<std::int64_t>(rig, signs, {i64, {1, 2}}) == Longs{-300, 300});
    CHECK(elements_from<std::uint32_t>(rig, signs, {u32, {1, 2}}) == Words{0, 300});

    CHECK(texels_from<std::uint32_t>(rig, Ints{7, 0x1000001, -1}, {i32, {1, 3}}, ids) == Words{7, 0x1000001, ~0U});
    const Longs longs{-5, 3'000'000'001, 1LL << 40};
    CHECK(texels_from<std::uint32_t>(rig, longs, {i64, {1, 3}}, ids) == Words{0, 3'000'000'001, ~0U});
    CHECK(texels_from<int>(rig, longs, {i64, {1, 3}}, {VK_FORMAT_R32_SINT, {3}}) == Ints{-5, INT32_MAX, INT32_MAX});
    const ImageDesc colour{VK_FORMAT_R8G8B8A8_UINT};
    CHECK(texels_from<std::uint8_t>(rig, Ints{-1, 9, 300}, {i32, {1, 1, 3}}, colour) == Bytes{0, 9, 255, 1});
    CHECK(texels_from<std::uint8_t>(rig, Floats{-1, 8.6F, 300}, {f32, {1, 1, 3}}, colour) == Bytes{0, 9, 255, 1});
}

EXECUTOR_TEST("a batch is normalized in the order of its channels, and the same options undo that") {
    Context& context = rig.context();
    const ImageDesc desc{VK_FORMAT_B8G8R8A8_UNORM, {150, 3}, Shape::d2_array, 4};
    const HostImage contents = random_image(desc);
    const TensorConversion how{.layout = chw,
                               .channels = "gbr",
                               .scale = 255,
                               .mean = {116, 103, 123},
                               .deviation = {57, 56, 58},
                               .first_slice = 1};
    const Tensor batch = Tensor::create(context, {f32, {2, 3, 3, 150}});
    to_tensor(context, context.create_image(contents), batch, how);
    std::vector<double> expected;
    HostImage opaque(desc);
    for (std::uint32_t i = 0; i < 2700; ++i) {
        const TexelIndex at{i % 150, i / 150 % 3, 1 + i / 1350};
        const Texel texel = contents.get(at);
        const std::size_t k = i / 450 % 3;
        expected.push_back((255 * texel[(k + 1) % 3] - how.mean[k]) / how.deviation[k]);
        opaque.set(at, {texel[0], texel[1], texel[2], 1});
    }
    check_near(values_of<float>(*batch.buffer()), expected, 1e-6);
    const Image back = context.create_image(desc);
    to_image(context, batch, back, how);
    CHECK(compare(back.download(), opaque).outliers == 0);
}

EXECUTOR_TEST("one channel is grey, unless it is named, and a missing alpha is opaque") {
    const ImageDesc one{VK_FORMAT_R8G8B8A8_UNORM};
    CHECK(texels_from<std::uint8_t>(rig, Bytes{9}, {u8, {1, 1}}, one) == Bytes{9, 9, 9, 255});
    CHECK(texels_from<std::uint8_t>(rig, Bytes{9}, {u8, {1, 1}}, one, {.channels = "g"}) == Bytes{0, 9, 0, 255});
    CHECK(texels_from<std::uint8_t>(rig, Bytes{1, 2, 3}, {u8, {1, 1, 3}}, one) == Bytes{1, 2, 3, 255});
    const Image grey = image_of(rig, {VK_FORMAT_R8_UNORM}, Bytes{51});
    CHECK(elements_from<std::uint8_t>(rig, grey, {u8, {1, 1, 4}}) == Bytes{51, 51, 51, 255});
    CHECK(elements_from<float>(rig, grey, {f32, {1, 1, 4}}, {.channels = "agrr"}) == Floats{1, 0, 0.2F, 0.2F});
    CHECK(elements_from<float>(rig, grey, {f32, {1, 1, 4}}, {.deviation = {0.5F, 0.25F, 1}}) ==
          Floats{0.4F, 0.8F, 0.2F, 1});
}

EXECUTOR_TEST("strides may be negative, 0 or leave gaps, at any alignment") {
    Context& context = rig.context();
    Bytes bytes(32);
    std::iota(bytes.begin(), bytes.end(), 0);
    Allocation memory(rig, std::as_bytes(std::span(bytes)));
    const auto wrap = [&](std::size_t first, const TensorDesc& desc) {
        return Tensor::wrap(context, {.address = memory.at(first)}, desc);
    };
    const Image image = context.create_image({.extent = {2, 2}});
    const auto texels_of = [&](const Tensor& tensor) {
        to_image(context, tensor, image);
        return values_of<std::uint8_t>(image.download_bytes());
    };
    CHECK(texels_of(wrap(7, {u8, {2, 2, 3}, {0, 10, -1}})) ==
          Bytes{7, 6, 5, 255, 17, 16, 15, 255, 7, 6, 5, 255, 17, 16, 15, 255});
    CHECK(texels_of(wrap(20, {u8, {2, 2, 4}, {-16, -4, 1}})) ==
          Bytes{20, 21, 22, 23, 16, 17, 18, 19, 4, 5, 6, 7, 0, 1, 2, 3});
    CHECK(texels_of(wrap(1, {u8, {2, 2, 4}})) == Bytes{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16});

    to_tensor(context, image, wrap(27, {u8, {2, 2, 2}, {1, -7, 3}}), {.layout = chw, .channels = "ar"});
    context.wait();
    for (const auto& [at, code] : {std::pair{27U, 4}, {28, 1}, {30, 8}, {31, 5}, {20, 12}, {21, 9}, {23, 16}, {24, 13}})
        bytes[at] = static_cast<std::uint8_t>(code);
    CHECK(values_of<std::uint8_t>(memory.contents()) == bytes);
}

/// As PyTorch's interpolate() with align_corners=False, in the modes bilinear and nearest-exact.
std::vector<double> resized(const Floats& source, Extent from, Extent to, Filter filter) {
    const auto share = [&](std::uint32_t tap, std::uint32_t at, double taps, double size) {
        const double centre = (at + 0.5) * taps / size;
        if (filter == Filter::point) return std::floor(centre) == tap ? 1.0 : 0.0;
        return std::max(1 - std::abs(std::clamp(centre - 0.5, 0.0, taps - 1) - tap), 0.0);
    };
    std::vector<double> result(std::size_t{to.width} * to.height);
    for (std::uint32_t i = 0; i < result.size(); ++i) {
        for (std::uint32_t k = 0; k < source.size(); ++k) {
            result[i] += source[k] * share(k % from.width, i % to.width, from.width, to.width) *
                         share(k / from.width, i / to.width, from.height, to.height);
        }
    }
    return result;
}

EXECUTOR_TEST("both directions resize between the centres of texels") {
    constexpr Extent from{14, 6};
    Floats source(84);
    std::ranges::generate(
        source, [engine = std::minstd_rand(3)]() mutable { return static_cast<float>(engine() % 257) / 256; });
    const Image image = image_of(rig, {VK_FORMAT_R32_SFLOAT, from}, source);
    for (const Filter filter : {Filter::linear, Filter::point}) {
        for (const Extent to : {Extent{7, 3}, Extent{33, 4}, Extent{14, 13}, Extent{1, 1}}) {
            INFO(to.width, "x", to.height, filter == Filter::linear ? " linear" : " point");
            const std::vector<double> expected = resized(source, from, to, filter);
            // A texture unit rounds each axis's share, and then each tap's, to 256ths.
            check_near(elements_from<float>(rig, image, {f32, {to.height, to.width}}, {.filter = filter}), expected,
                       filter == Filter::linear ? 2.0 / 256 : 0);
            check_near(texels_from<float>(rig, source, {f32, {6, 14}}, {VK_FORMAT_R32_SFLOAT, to}, {.filter = filter}),
                       expected, 2e-6);
        }
    }
    // At 3 to 1 a centre falls on a centre, where the next texel has no weight.
    CHECK(texels_from<float>(rig, Floats{1, 2, INFINITY}, {f32, {1, 3}}, {VK_FORMAT_R32_SFLOAT}) == Floats{2});
}

EXECUTOR_TEST("an sRGB image gives what it stores, unless linear light is asked for, and is filtered in light") {
    const ImageDesc desc{VK_FORMAT_R8G8B8A8_SRGB, {2}};
    const Image image = image_of(rig, desc, Bytes{0, 188, 255, 0, 255, 188, 0, 51});
    const TensorDesc both{f32, {1, 2, 2}};
    CHECK(elements_from<float>(rig, image, both, {.channels = "ga"}) == Floats{188 / 255.0F, 0, 188 / 255.0F, 0.2F});
    // The unit's table has 8 significant bits.
    check_near(elements_from<float>(rig, image, both, {.channels = "ga", .linear = true}), {0.5029, 0, 0.5029, 0.2},
               2e-3);
    CHECK(elements_from<std::uint8_t>(rig, image, {u8, {1, 1, 3}}) == Bytes{188, 188, 188});
    const Floats values{0.5F, 0, 1, 0.2F};
    CHECK(texels_from<std::uint8_t>(rig, values, {f32, {1, 1, 4}}, {desc.format}) == Bytes{128, 0, 255, 51});
    CHECK(texels_from<std::uint8_t>(rig, values, {f32, {1, 1, 4}}, {desc.format}, {.linear = true}) ==
          Bytes{188, 0, 255, 51});
}

EXECUTOR_TEST("depth, packed and compressed images become tensors, and packed ones take them") {
    const Floats depths{0.125F, 1, 0, 0.75F};
    const Image depth = image_of(rig, {VK_FORMAT_D32_SFLOAT, {2, 2}}, depths);
    CHECK(elements_from<float>(rig, depth, {f32, {2, 2}}) == depths);
    const Tensor flat(rig.buffer(depths), {f32, {2, 2}});
    check_error(invalid, {"only sample depth"}, [&] { to_image(rig.context(), flat, depth); });

    // 1, 2 and 0.5, whose exponents with a bias of 15 are 15, 16 and 14.
    const std::vector<std::uint32_t> word{15U << 6 | 16U << 17 | 14U << 27};
    const ImageDesc packed{VK_FORMAT_B10G11R11_UFLOAT_PACK32};
    CHECK(elements_from<float>(rig, image_of(rig, packed, word), {f32, {1, 1, 3}}) == Floats{1, 2, 0.5F});
    CHECK(texels_from<std::uint32_t>(rig, Floats{1.001F, 2, 0.5F}, {f32, {1, 1, 3}}, packed) == word);

    // Every texel takes the first colour, which is 16, 0 and 31 in 5:6:5.
    const Image blocks = image_of(rig, {VK_FORMAT_BC1_RGBA_SRGB_BLOCK, {4, 4}}, std::vector<std::uint32_t>{0x801f, 0});
    CHECK(elements_from<std::uint8_t>(rig, blocks, {u8, {1, 1, 3}}, {.filter = Filter::point}) == Bytes{132, 0, 255});
}

EXECUTOR_TEST("a conversion that is refused names the cause, and changes nothing") {
    Context& context = rig.context();
    for (const Transport transport : rig.transports()) {
        const Image image =
            image_of(rig, {.format = VK_FORMAT_R8G8_UNORM, .transport = transport, .name = "rg"}, Bytes{1, 2});
        const Tensor room = Tensor::create(context, {u8, {64}});
        const auto refused = [&](const TensorDesc& desc, const TensorConversion& how, const std::string& why) {
            check_error(invalid, {why}, [&] { to_image(context, room.view(desc), image, how); });
        };
        const TensorDesc pair{u8, {1, 1, 2}};
        refused({u8, {3, 1, 5}}, {}, "5 channels in the layout hwc");
        refused({u8, {4}}, {}, "(H, W, C)");
        refused({u8, {1, 1, 3}}, {}, "no channel b");
        refused({u8, {2, 1, 1, 2}}, {}, "the batch has 2");
        refused({u8, {0, 1, 2}}, {}, "no elements");
        refused(pair, {.channels = "rr"}, "twice");
        refused(pair, {.channels = "RG"}, "other than r, g, b and a");
        refused(pair, {.channels = "r"}, "names 1 channels");
        refused(pair, {.scale = 0}, "scale");
        refused(pair, {.deviation = {2}}, "channel 1");
        refused(pair, {.level = 1}, "no level 1");
        check_error(invalid, {"image 'rg'", "share a place"},
                    [&] { to_tensor(context, image, room.view({u8, {2, 2}, {0, 1}})); });
        const Tensor tensor = room.view(pair);
        context.compute({reads(image), reads(tensor)}, [&](ComputePass& pass) {
            check_error(invalid, {"writes()"}, [&] { to_tensor(pass, image, tensor); });
            check_error(invalid, {"writes()"}, [&] { to_image(pass, tensor, image); });
        });
        context.compute({writes(tensor)}, [&](ComputePass& pass) {
            check_error(invalid, {"image 'rg'", "reads()"}, [&] { to_tensor(pass, image, tensor); });
        });
        to_image(context, room.view({u8, {0, 1, 1, 2}}), image);
        to_tensor(context, image, Tensor::allocate(context, {u8, {0, 7}}));
        CHECK(values_of<std::uint8_t>(image.download_bytes()) == Bytes{1, 2});
    }
}

EXECUTOR_TEST("a texel that came from the application's tensor is explained") {
    Context& context = rig.context();
    const Floats values{1, 2, 3, 4, 5, 6};
    Allocation memory(rig, std::as_bytes(std::span(values)));
    const Tensor tensor = Tensor::wrap(context, {.address = memory.at(), .name = "heat"}, {f32, {2, 3}});
    const Image image = context.create_image({VK_FORMAT_R32_SFLOAT, {3, 2}});
    Capture capture;
    context.compute({reads(tensor), writes(image)}, [&](ComputePass& pass) {
        pass.capture_next(capture);
        to_image(pass, tensor, image);
    });
    context.wait();
    const ImageAccess read = explain(capture, 0, {.x = 1, .y = 1}).value().accesses.at(0);
    CHECK(read.image_name == "tensor 'heat'");
    CHECK(read.read.value().offset == 16);
}

QUEUE_TEST("conversions run in the queue, where an sRGB image has no codes to read") {
    Context& context = rig.context();
    Bytes codes(256);
    std::iota(codes.begin(), codes.end(), 0);
    const Image source =
        image_of(rig, {.format = VK_FORMAT_R8G8B8A8_SRGB, .extent = {8, 8}, .transport = Transport::none}, codes);
    const Image result = context.create_image({.extent = {8, 8}, .transport = Transport::none});
    const Tensor tensor = Tensor::create(context, {u8, {8, 8, 4}});
    run_in_queue(context, {reads(source), writes(tensor), writes(result)}, [&](ComputePass& pass) {
        to_tensor(pass, source, tensor);
        to_image(pass, tensor, result);
    });
    CHECK(values_of<std::uint8_t>(*tensor.buffer()) == codes);
    CHECK(values_of<std::uint8_t>(result.download_bytes()) == codes);
}

}  // namespace
}  // namespace texelink::test
