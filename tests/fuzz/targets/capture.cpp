// Capture files. The input is tried as a whole file, and as the block of a pass in a file whose checksums hold.
//
// Sources: inspect/file/blocks.cpp inspect/file/capture_file.cpp inspect/file/pass_record.cpp
// Sources: inspect/file/pass_rules.cpp base/engine_format.cpp base/error.cpp base/format.cpp base/format_names.cpp
// Sources: base/image_desc.cpp base/minifloat.cpp base/sampler_rules.cpp
// Libraries: -lzstd

#include <sys/mman.h>

#include <fstream>

#include "fuzz/target.hpp"
#include "inspect/file/blocks.hpp"
#include "inspect/file/pass_record.hpp"

namespace texelink {
namespace {

std::string text_of(std::span<const std::byte> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::string block_of(std::span<const std::byte> bytes) { return text_of(inspect::head_of(bytes)) + text_of(bytes); }

/// Its first block holds 64 bytes of contents.
std::string file_around(std::span<const std::byte> pass) {
    const std::string contents = block_of(inspect::compress(std::vector<std::byte>(64)));
    const std::string last = block_of(pass);
    const std::uint64_t offset = inspect::header_bytes + contents.size();
    return text_of(inspect::encode(inspect::Header{.length = offset + last.size(), .last_pass = offset})) + contents +
           last;
}

void read_all(const std::string& bytes) {
    static const std::string path = "/proc/self/fd/" + std::to_string(memfd_create("capture", 0));
    std::ofstream(path, std::ios::binary) << bytes;
    const CaptureFile file(path);
    file.verify();
    for (const CapturedPass& pass : file.passes()) {
        for (const CapturedResource& resource : pass.resources) {
            // Large contents may truly be one small block, repeated.
            const StoredBytes* stored = resource.at(pass.steps.size());
            if (stored != nullptr && stored->size < 1U << 24) static_cast<void>(file.read(*stored));
        }
    }
}

}  // namespace

std::vector<std::string> fuzz::seeds() {
    using Kind = CapturedResource::Kind;
    const StoredBytes stored{64, {inspect::header_bytes}};
    const std::vector<CapturedResource::Version> versions{{0, stored}, {2, stored}};
    const ImageDesc desc{.extent = {4, 4}};
    const CapturedStep launch{.name = "blur",
                              .bytes = std::vector<std::byte>(12),
                              .arguments = {{.kind = CapturedArgument::Kind::texture, .size = 8, .resource = 0},
                                            {.kind = CapturedArgument::Kind::number,
                                             .offset = 8,
                                             .size = 4,
                                             .number = {NumberType::Kind::floating, 4}}},
                              .samplers = {{1, point_clamp}}};
    const CapturedPass pass{
        .name = "pass",
        .modules = {{"blur.cu", stored}},
        .resources =
            {{.size = 64, .desc = desc, .textures = {{1, linear_wrap}}, .surfaces = {{2, 0}}, .versions = versions},
             {.kind = Kind::buffer, .size = 64, .linear_textures = {{3, VK_FORMAT_R32_SFLOAT}}, .versions = versions},
             {.kind = Kind::memory, .size = 64, .desc = desc, .pitch = 32, .versions = versions},
             {.kind = Kind::variable, .size = 64, .symbol = "table", .versions = versions}},
        .steps = {launch, {.kind = CapturedStep::Kind::copy, .to = {1, 16}, .copied = 48}}};
    const std::vector<std::byte> block = inspect::encode(inspect::PassRecord{0, pass});
    return {text_of(block), file_around(block)};
}

void fuzz::run(std::span<const std::byte> input) {
    const std::string bytes = text_of(input);
    read_all(bytes.starts_with(inspect::capture_magic) ? bytes : file_around(input));
}

}  // namespace texelink
