// The host's conversions against three oracles: published tables, the toolkit's routines, and a search of the values.

#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "conformance/narrow_oracle.hpp"
#include "harness/rig.hpp"
#include "texelink/io/files.hpp"

namespace texelink::narrow {
namespace {

using namespace test;
using probes::Form;

float f32(std::uint32_t bits) { return std::bit_cast<float>(bits); }

std::vector<Form> plain_forms() {
    std::vector<Form> forms = probes::narrow_forms();
    std::erase_if(forms, [](Form form) { return form.kind != Form::from_f32 || form.scaled || has(form.mode, rs); });
    return forms;
}

/// Every f16 and bf16 value, and each f32 at or beside one of the format's boundaries.
std::vector<float> inputs_for(Format format) {
    std::vector<float> values;
    for (const std::uint32_t bits : probes::rounding_boundaries(format)) values.push_back(f32(bits));
    for (unsigned code = 0; code < 65536; ++code)
        values.insert(values.end(), {f32(code << 16), static_cast<float>(probes::narrow_value(f16, code))});
    return values;
}

unsigned code_at(Format format, const std::vector<std::byte>& codes, std::size_t index) {
    unsigned code = 0;
    std::memcpy(&code, &codes[index * code_bytes(format)], code_bytes(format));
    return code;
}

TEST_CASE("ue5m3 matches the published tables for every 16-bit input and every code" * Unless{without_data()}) {
    for (const Form form : plain_forms()) {
        for (const Form::Kind kind : {Form::from_f16x2, Form::from_bf16x2}) {
            if (form.format != ue5m3) continue;
            const std::string name = fmt::format(
                "numeric/ue5m3_from_{}_{}{}.bin", kind == Form::from_f16x2 ? "f16" : "bf16",
                to_string(static_cast<Mode>(form.mode & ~satfinite)), has(form.mode, satfinite) ? "_satfinite" : "");
            const auto table = values_of<std::uint8_t>(read_file(data_path(name)));
            REQUIRE(table.size() == 65536);
            unsigned wrong = 0;
            for (unsigned x = 0; x < 65536; ++x) {
                if (detail::convert({kind, ue5m3, form.mode, false}, {x << 16 | (65535 - x)}) !=
                    table[x] * 256U + table[65535 - x])
                    ++wrong;
            }
            CHECK_MESSAGE(wrong == 0, name);
        }
    }
    const auto halves = values_of<std::uint16_t>(read_file(data_path("numeric/ue5m3_to_f16.bin")));
    const auto brains = values_of<std::uint16_t>(read_file(data_path("numeric/ue5m3_to_bf16.bin")));
    for (unsigned code = 0; code < 256; ++code) {
        CHECK(to_f16x2<ue5m3>(code).bits == halves.at(code));
        CHECK((to_bf16x2<ue5m3>(code << 8).bits >> 16) == brains.at(code));
    }
}

TEST_CASE("every form matches a search of the values, for every 16-bit input") {
    const std::vector<Form> forms = probes::narrow_forms();
    CHECK(forms.size() > 300);
    for (const Form form : forms) {
        std::size_t wrong = 0;
        const auto check = [&](const probes::Operands& x) {
            if (detail::convert(form, {x[0], x[1], x[2], x[3], x[4]}) != probes::narrow_result(form, x)) ++wrong;
        };
        const std::vector<probes::Operands> rows = probes::narrow_operands(form, 1024);
        std::ranges::for_each(rows, check);
        // The upper value counts up and the lower one down; in a widening, every code meets every scale.
        const std::uint32_t codes = 1U << info(form.format).bits() % 16;
        for (std::uint32_t x = 0; form.widens() && x < 65536; ++x)
            check({x % codes << info(form.format).stride() | ~x % codes, 0, 0, 0, (x >> 8) * 0x101 ^ 0xff});
        for (std::uint32_t x = 0; !form.widens() && form.kind != Form::from_f32 && x < 32768; ++x)
            check({x << 16 | (65535 - x), 0, 0, 0, rows[x % rows.size()][4]});
        CHECK_MESSAGE(wrong == 0, probes::name_of(form));
    }
}

TEST_CASE("single values and arrays round as the search does, at every boundary and on every SIMD target") {
    for (const Form form : plain_forms()) {
        const std::vector<float> values = inputs_for(form.format);
        std::vector<std::byte> expected(values.size() * code_bytes(form.format));
        std::size_t wrong = 0;
        for (std::size_t i = 0; i < values.size(); ++i) {
            const unsigned code = probes::narrow_code(form.format, values[i], form.mode);
            std::memcpy(&expected[i * code_bytes(form.format)], &code, code_bytes(form.format));
            if (encode(form.format, values[i], form.mode) != code) ++wrong;
        }
        CHECK_MESSAGE(wrong == 0, probes::name_of(form));
        for_each_simd_target([&] {
            std::vector<std::byte> codes(expected.size());
            encode(form.format, values, codes, form.mode);
            CHECK_MESSAGE((codes == expected), probes::name_of(form));
        });
    }
}

TEST_CASE("every code decodes exactly") {
    for (const Format format : formats) {
        std::vector<std::uint16_t> wide(65536);
        std::iota(wide.begin(), wide.end(), 0);
        const std::vector<std::byte> codes = values_of<std::byte>(std::as_bytes(std::span(wide)));
        std::vector<float> values(codes.size() / code_bytes(format));
        decode(format, codes, values);
        std::size_t wrong = 0;
        for (std::size_t i = 0; i < values.size(); ++i) {
            const auto expected = static_cast<float>(probes::narrow_value(format, code_at(format, codes, i)));
            if (probes::word(values[i]) != (std::isnan(expected) ? 0x7fffffff : probes::word(expected))) ++wrong;
        }
        CHECK_MESSAGE(wrong == 0, info(format).name);
    }
}

TEST_CASE("the toolkit's host routines agree") {
    using Routine = unsigned (*)(float);
    const std::vector<std::tuple<Format, Mode, Routine>> routines{
        {e4m3, rn, [](float x) -> unsigned { return __nv_cvt_float_to_fp8(x, __NV_SATFINITE, __NV_E4M3); }},
        {e5m2, rn, [](float x) -> unsigned { return __nv_cvt_float_to_fp8(x, __NV_SATFINITE, __NV_E5M2); }},
        {e2m3, rn, [](float x) -> unsigned { return __nv_cvt_float_to_fp6(x, __NV_E2M3, cudaRoundNearest); }},
        {e3m2, rz, [](float x) -> unsigned { return __nv_cvt_float_to_fp6(x, __NV_E3M2, cudaRoundZero); }},
        {e2m1, rn, [](float x) -> unsigned { return __nv_cvt_float_to_fp4(x, __NV_E2M1, cudaRoundNearest); }},
        {ue8m0, rz, [](float x) -> unsigned { return __nv_cvt_float_to_e8m0(x, __NV_NOSAT, cudaRoundZero); }},
        {ue8m0, rp | satfinite,
         [](float x) -> unsigned { return __nv_cvt_float_to_e8m0(x, __NV_SATFINITE, cudaRoundPosInf); }},
        {f16, rn, [](float x) -> unsigned { return __half_raw(__float2half_rn(x)).x; }},
        {f16, rm, [](float x) -> unsigned { return __half_raw(__float2half_rd(x)).x; }},
        {bf16, rz, [](float x) -> unsigned { return __nv_bfloat16_raw(__float2bfloat16_rz(x)).x; }},
        {bf16, rp, [](float x) -> unsigned { return __nv_bfloat16_raw(__float2bfloat16_ru(x)).x; }},
    };
    for (const auto& entry : routines) {
        const auto differs = [&](float x) {
            return encode(std::get<0>(entry), x, std::get<1>(entry)) != std::get<2>(entry)(x);
        };
        CHECK_MESSAGE(std::ranges::count_if(inputs_for(std::get<0>(entry)), differs) == 0,
                      info(std::get<0>(entry)).name);
    }
}

/// How many of `count` consecutive floats get the expected code, both one at a time and as an array. The format is a
/// constant so that the encoder folds.
template <Format To>
[[gnu::flatten]] std::uint32_t count_right(Mode mode, std::uint32_t first, std::uint32_t count, unsigned expected) {
    using Code = std::conditional_t<(info(To).bits() > 8), std::uint16_t, std::uint8_t>;
    static std::array<float, 4096> values;
    static std::array<Code, 4096> codes;
    for (std::uint32_t k = 0; k < count; ++k) values[k] = std::bit_cast<float>(first + k);
    encode(To, std::span{values}.first(count), std::as_writable_bytes(std::span{codes}.first(count)), mode);
    std::uint32_t right = 0;
    for (std::uint32_t k = 0; k < count; ++k)
        right += codes[k] == expected && encode(To, values[k], mode) == expected ? 1U : 0U;
    return right;
}

// Between neighbouring boundaries the oracle's code cannot change, so it is asked once for each run of inputs.
TEST_CASE("all 2^32 floats" *
          Unless{std::getenv("TEXELINK_TEST_EXHAUSTIVE") == nullptr ? "set TEXELINK_TEST_EXHAUSTIVE=1" : nullptr}) {
    constexpr std::array counters{count_right<ue5m3>, count_right<e4m3>, count_right<e5m2>,
                                  count_right<ue8m0>, count_right<e2m3>, count_right<e3m2>,
                                  count_right<e2m1>,  count_right<f16>,  count_right<bf16>};
    for (const Form form : plain_forms()) {
        if (has(form.mode, relu | pzo)) continue;
        std::vector<std::uint32_t> starts = probes::rounding_boundaries(form.format);
        for (std::uint32_t chunk = 0; chunk < 1U << 20; ++chunk) starts.push_back(chunk << 12);
        std::ranges::sort(starts);
        std::uint64_t right = 0;
        for (std::size_t i = 0; i < starts.size(); ++i) {
            right +=
                counters[form.format](form.mode, starts[i], (i + 1 < starts.size() ? starts[i + 1] : 0) - starts[i],
                                      probes::narrow_code(form.format, f32(starts[i]), form.mode));
        }
        CHECK_MESSAGE(right == 1ULL << 32, probes::name_of(form));
    }
}

TEST_CASE("worked examples of ue5m3") {
    CHECK(encode2<ue5m3, rp | satfinite>(1.0625F, 1.1875F) == 0x797a);
    CHECK(encode2<ue5m3, rn | satfinite>(2.125F, 2.375F, Scale{0x80}) == 0x787a);
    CHECK(encode2<ue5m3, rz | satfinite>(F16x2{0x3c403cc0}) == 0x7879);
    CHECK(encode2<ue5m3, rn | satfinite>(Bf16x2{0x40084018}, Scale{0x80}) == 0x787a);
    CHECK(to_f16x2<ue5m3>(0x0178).bits == 0x00803c00);
    CHECK(to_bf16x2<ue5m3, satfinite>(0xfe01, Scale{0x70}, Scale{0x7f}).bits == 0x40603700);
    CHECK(encode2<ue5m3>(F16x2{0x0100}) == 2);
    CHECK(encode2<ue5m3>(F16x2{0x0100}, Scale{0x7f}) == 0);
    CHECK(encode(ue5m3, 0x1p127F, Scale{0}, rz) == 0xfe);
    CHECK(to_bf16x2<ue5m3>(0xfe, Scale{0x7f}, Scale{0xfe}).bits == 0x7f80);
    CHECK(to_bf16x2<ue5m3, satfinite>(0xfe, Scale{0x7f}, Scale{0xfe}).bits == 0x7f7f);
    CHECK(encode2<ue5m3, rz>(-INFINITY, 118785.0F) == 0xfffe);
}

TEST_CASE("MX scales follow their two rules") {
    const auto through = [](MxRule rule) {
        return decode(e4m3, mx_encode(e4m3, 500, mx_scale(e4m3, 500, rule)), mx_scale(e4m3, 500, rule));
    };
    CHECK(through(MxRule::floor) == 448);
    CHECK(through(MxRule::up) == 512);
    for (const auto& [format, emax] : {std::pair{e4m3, 8}, {e5m2, 15}, {e3m2, 4}, {e2m3, 2}, {e2m1, 2}}) {
        const double largest = probes::narrow_value(format, probes::narrow_code(format, HUGE_VAL, rn));
        std::size_t wrong = 0;
        for (const std::uint32_t bits : probes::rounding_boundaries(bf16)) {
            const float amax = std::fabs(f32(bits));
            if (!std::isfinite(amax) || amax == 0) continue;
            const int floor = std::max(std::ilogb(amax) - emax, -127);
            const int up = amax > std::ldexp(largest, floor) ? floor + 1 : floor;
            const Scale scale = mx_scale(format, amax);
            if (scale.code != floor + 127 || mx_scale(format, amax, MxRule::up).code != up + 127 ||
                mx_encode(format, -amax / 3, scale) !=
                    probes::narrow_code(format, std::ldexp(double{-amax / 3}, -floor), rn))
                ++wrong;
        }
        CHECK(wrong == 0);
        CHECK(mx_scale(format, 0).code == 0);
        CHECK(mx_scale(format, INFINITY).code == 254);
        CHECK(std::isnan(decode(format, 1, mx_scale(format, larger_magnitude(-NAN, 1)))));
    }
}

TEST_CASE("NVFP4 scales a block within its tensor") {
    const float tensor = nvfp4_tensor_scale(5376);
    CHECK(tensor == 2);
    // 100 / 6 / 2 is 8.33, of which the nearest e4m3 is 8. So a step is 16, and the largest value is 96.
    const Nvfp4Scale scale = nvfp4_scale(100, tensor);
    CHECK(scale.block == 0x50);
    CHECK(nvfp4_decode(nvfp4_encode(100, scale), scale) == 96);
    CHECK(nvfp4_decode(nvfp4_encode(-41, scale), scale) == -48);
    CHECK(nvfp4_decode(nvfp4_encode(0, nvfp4_scale(0, 0)), nvfp4_scale(0, 0)) == 0);
    CHECK(std::isnan(nvfp4_decode(0, nvfp4_scale(NAN, tensor))));
}

TEST_CASE("an array is refused in a mode that its format lacks, or at the wrong length") {
    const std::vector<float> values(3);
    std::vector<std::byte> codes(3);
    check_error(ErrorCode::invalid_argument, {"ue5m3 has no relu", "rn, rz, rp, satfinite"},
                [&] { encode(ue5m3, values, codes, relu); });
    check_error(ErrorCode::invalid_argument, {"cannot combine rn, rz"}, [&] { encode(e4m3, values, codes, rn | rz); });
    check_error(ErrorCode::invalid_argument, {"random bits"}, [&] { encode(e4m3, values, codes, rs); });
    check_error(ErrorCode::invalid_argument, {"take 6 bytes, not 3"}, [&] { encode(f16, values, codes); });
}

}  // namespace
}  // namespace texelink::narrow
