#include "scene/gltf/container.hpp"

#include "io/byte_reader.hpp"

namespace texelink::gltf {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t header_bytes = 12;
constexpr std::size_t chunk_header_bytes = 8;
constexpr std::string_view binary_type = "BIN\0"sv;

/// Empty if there is no room for a chunk.
std::string_view chunk_type(Bytes file, std::size_t at) {
    return at + chunk_header_bytes <= file.size() ? io::as_text(file.subspan(at + 4, 4)) : "";
}

Container open_glb(Bytes file, std::string_view name) {
    if (file.size() < header_bytes) fail(ErrorCode::file, "{}: the file ends inside its GLB header", name);
    const auto version = read_bytes<std::uint32_t>(&file[4]);
    const auto length = read_bytes<std::uint32_t>(&file[8]);
    if (version != 2) fail(ErrorCode::unsupported, "{}: GLB version {} cannot be read; only 2 can", name, version);
    if (length > file.size())
        fail(ErrorCode::file, "{}: the file is cut short: it has {} of its {} bytes", name, file.size(), length);
    file = file.first(length);
    if (chunk_type(file, header_bytes) != "JSON") fail(ErrorCode::file, "{}: the first chunk is not JSON", name);

    Container container;
    for (std::size_t at = header_bytes; !container.binary && !chunk_type(file, at).empty();) {
        const Bytes rest = file.subspan(at + chunk_header_bytes);
        const auto size = read_bytes<std::uint32_t>(&file[at]);
        if (size > rest.size())
            fail(ErrorCode::file, "{}: the chunk at byte {} claims {} bytes, but {} follow", name, at, size,
                 rest.size());
        if (at == header_bytes) container.json = io::as_text(rest.first(size));
        if (chunk_type(file, at) == binary_type) container.binary = rest.first(size);
        at += chunk_header_bytes + size;
        // A length should count the chunk's padding. Some leave it out, and some chunks have none.
        if (chunk_type(file, at) != binary_type) at = round_up<std::size_t>(at, 4);
    }
    // The padding should be spaces, but is often zeros.
    container.json = container.json.substr(0, container.json.find_last_not_of('\0') + 1);
    return container;
}

}  // namespace

Container open_container(Bytes file, std::string_view name) {
    const std::string_view text = io::as_text(file);
    if (text.starts_with("glTF")) return open_glb(file, name);
    if (text.empty()) fail(ErrorCode::file, "{}: the file is empty", name);
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
        fail(ErrorCode::file, "{}: the text is UTF-16; save it as UTF-8", name);
    const std::size_t start = text.find_first_not_of("\xEF\xBB\xBF \t\r\n");
    if (start == std::string_view::npos || text[start] != '{')
        fail(ErrorCode::file, "{}: not a glTF or GLB file", name);
    return {text};
}

}  // namespace texelink::gltf
