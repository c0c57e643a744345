// What the program hands to the terminal and to other programs, and how it takes large images in pieces.

#include <algorithm>

#include "io/fixtures.hpp"
#include "support/process.hpp"
#include "support/quantizer.hpp"

namespace texelink::test {
namespace {

namespace fs = std::filesystem;

std::string made(const std::string& name, std::string_view text) {
    const fs::path path = output_path("plumbing/" + name);
    write_file(path, std::as_bytes(std::span(text)));
    return path;
}

ProcessResult program(std::vector<std::string> words, const std::vector<std::string>& settings = {}) {
    words.insert(words.begin(), program_path().parent_path() / "texelink");
    return run_process(words, std::chrono::minutes(10), settings);
}

TEST_CASE("control characters are spelled out, and text is left alone") {
    const std::string text = "caf\xc3\xa9 \xe2\x82\xac \xf0\x9f\x98\x80\n\tC:\\x";
    CHECK(escape_controls(text) == text);
    CHECK(escape_controls("a\x1b[2J\r\x7f\r\n") == "a\\x1b[2J\\x0d\\x7f\n");
    // The one-byte form of ESC [, as UTF-8, bare, overlong and after a cut character.
    CHECK(escape_controls("\xc2\x9b \x9b \xe0\x82\x9b \xe2\x9b") == R"(\xc2\x9b \x9b \xe0\x82\x9b \xe2\x9b)");
}

TEST_CASE("no escape code in a name reaches the terminal") {
    const std::string image = made("a\x1b[2Jb.pgm", "P5 1 1 255\naP5 1 1 255\nb");
    const std::string kernel = made("named.ptx",
                                    ".version 8.0\n.target sm_75\n.address_size 64\n.file 1 \"a\x1b[2Jb\"\n"
                                    ".entry k() {\n.loc 1 1 1\ntrap;\n}\n");
    for (const ProcessResult& result :
         {program({"info", image}), program({"info", image + "x"}), program({"convert", image, image + ".png"}),
          program({"run", kernel, "--executor", "cpu", "--grid", "1"})}) {
        check_mentions(result.output + result.errors, {"a\\x1b[2Jb"});
        CHECK((result.output + result.errors).find('\x1b') == std::string::npos);
    }
}

TEST_CASE("a .cuh file runs, and nvcc's shell never sees TMPDIR" * Unless{without_program("nvcc")}) {
    const std::string kernel =
        made("seven.cuh", "#pragma once\n#include <stdio.h>\n__global__ void k(char* to) { *to = '7'; }\n");
    const std::string out = made("seven.bin", "");
    const fs::path mark = output_path("plumbing/ran");
    const fs::path folder = output_path("plumbing/it's $(touch $MARK)/x").parent_path();
    fs::remove(mark);
    const ProcessResult result =
        program({"run", kernel, "--executor", "cpu", "--grid", "1", "--block", "1", "out:" + out + ",bytes=1"},
                {"TMPDIR=" + folder.string(), "MARK=" + mark.string()});
    CHECK_MESSAGE(result.status == 0, result.errors);
    CHECK(read_text_file(out) == "7");
    CHECK(!fs::exists(mark));
}

TEST_CASE("a kernel may use cuRAND" * Unless{without_nvrtc()}) {
    const std::string kernel = made("noise.cu", R"(#include <curand_kernel.h>
        __global__ void k(uint4* to) {
            curandStatePhilox4_32_10_t state;
            curand_init(0, 0, 0, &state);
            *to = curand4(&state);
        })");
    const std::string out = made("noise.bin", "");
    const ProcessResult result =
        program({"run", kernel, "--executor", "cpu", "--grid", "1", "--block", "1", "out:" + out + ",bytes=16"});
    CHECK_MESSAGE(result.status == 0, result.errors);
    // Random123's known answer for Philox4x32-10 with a counter and a key of zero.
    CHECK(read_text_file(out) == words({0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
}

TEST_CASE("convert gives PNG straight alpha, and OpenEXR premultiplied") {
    const std::string pam =
        made("half.pam", "P7\nWIDTH 1\nHEIGHT 1\nDEPTH 4\nMAXVAL 255\nENDHDR\n" + octets({255, 0, 255, 51}));
    CHECK(program({"convert", pam, pam + ".exr"}).status == 0);
    CHECK(read_image(pam + ".exr").get({}) == Texel{0.2F, 0, 0.2F, 0.2F});
    CHECK(program({"convert", pam + ".exr", pam + ".png"}).status == 0);
    CHECK(read_image(pam + ".png").get({}) == Texel{1, 0, 1, 0.2});
    check_mentions(program({"convert", pam, pam + ".exr,exr_layer=R"}).errors, {"for an input"});
}

TEST_CASE("quantize gives an image of several pieces the codes that it would have in one") {
    constexpr std::uint32_t count = 1031 * 1021;
    std::vector<float> values(count);
    for (std::uint32_t i = 0; i < count; ++i) values[i] = static_cast<float>(i % 1009);
    values.back() = 5000;
    const std::string input = made("large.bin", text_of(std::as_bytes(std::span(values))));
    const ProcessResult result =
        program({"quantize", input + ",format=r32_float,size=1031x1021", "--executor", "cpu", "--to", "e2m1", "--block",
                 "nvfp4", "--round", "rs", "--codes", input + ".codes", "-o", input + ".npy"});
    REQUIRE_MESSAGE(result.status == 0, result.errors);

    Quantizer whole = make_quantizer({.format = "e2m1", .rounding = "rs", .block = "nvfp4"});
    fit_to(whole, values);
    const std::vector<std::byte> codes = read_file(input + ".codes");
    const std::vector<float> results = values_of<float>(read_image(input + ".npy").bytes());
    REQUIRE(codes.size() == count);
    std::size_t wrong = 0;
    for (std::uint32_t i = 0; i < count; i += 97) {
        const std::uint32_t start = i / 16 * 16;
        const float largest = std::ranges::max(std::span(values).subspan(start, std::min(16U, count - start)));
        const Quantized expected = whole.apply(values[i], i, whole.block_scale(largest));
        if (std::to_integer<unsigned>(codes[i]) != expected.code || results[i] != expected.value) ++wrong;
    }
    CHECK(wrong == 0);
}

}  // namespace
}  // namespace texelink::test
