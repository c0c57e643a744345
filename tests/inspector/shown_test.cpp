// How the inspector first shows a tensor that it is given.

#include <cmath>

#include "harness/rig.hpp"
#include "texelink/inspector.hpp"

namespace texelink::test {
namespace {

using Codes = std::array<long, 3>;

template <class T>
ShownTensor shown(DataType type, std::vector<std::size_t> shape, const std::vector<T>& values) {
    const std::span<const std::byte> bytes = std::as_bytes(std::span(values));
    return {{type, std::move(shape)}, {bytes.begin(), bytes.end()}};
}

Codes codes_at(const HostImage& picture, TexelIndex at) {
    const Texel texel = picture.get(at);
    return {std::lround(255 * texel[0]), std::lround(255 * texel[1]), std::lround(255 * texel[2])};
}

CPU_TEST("shown: colour from 0 to 1 is as it is, in either layout, and other ranges are fitted") {
    const auto color_of = [&](ShownTensor tensor) {
        return codes_at(picture_of(rig.context(), std::move(tensor)), {});
    };
    ShownTensor tensor = shown<float>(DataType::f32, {1, 1, 3}, {0.2F, 0.4F, 1});
    CHECK(color_of(tensor) == Codes{51, 102, 255});
    tensor.display = "srgb";
    CHECK(color_of(tensor) == Codes{124, 170, 255});

    tensor = shown<float>(DataType::f32, {3, 1, 2}, {-2, 3, -1, 3, 1, 3});
    tensor.layout = "chw";
    CHECK(color_of(tensor) == Codes{0, 51, 153});
    CHECK(color_of(shown<std::uint8_t>(DataType::u8, {1, 2}, {100, 200})) == Codes{100, 100, 100});
    CHECK(color_of(shown<std::uint8_t>(DataType::boolean, {1, 2}, {1, 0})) == Codes{255, 255, 255});
}

CPU_TEST("shown: a batch is tiles, and what cannot be shown is refused") {
    ShownTensor batch = shown<float>(DataType::f32, {4, 1, 1}, {0, 0.2F, 0.4F, 0.6F});
    batch.layout = "nhw";
    const HostImage picture = picture_of(rig.context(), batch);
    REQUIRE(picture.desc().extent == Extent{2, 2});
    CHECK(codes_at(picture, {0, 1}) == Codes{102, 102, 102});

    LiveInspector inspector;
    batch.layout = "whc";
    check_error(ErrorCode::invalid_argument, {"no layout 'whc'"}, [&] { inspector.show("batch", batch); });
    batch.bytes.pop_back();
    check_error(ErrorCode::invalid_argument, {"16 bytes"}, [&] { inspector.show("batch", batch); });
}

}  // namespace
}  // namespace texelink::test
