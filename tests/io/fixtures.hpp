#pragma once

#include <span>
#include <string>

#include "harness/lookups.hpp"
#include "io/layouts.hpp"
#include "texelink/io/files.hpp"
#include "texelink/io/image_file.hpp"

namespace texelink::test {

/// The contents of a file that io/files/make.py made.
inline std::string fixture(const std::string& name) { return read_text_file(source_path("io/files/" + name)); }

/// The code that those files hold.
constexpr std::uint32_t pattern(std::uint32_t x, std::uint32_t y, std::uint32_t channel, std::uint32_t bits) {
    return (7 * x + 13 * y + 29 * channel + 3) * 251 % (1U << bits);
}

/// Accepts any loss.
inline HostImage decoded(const std::string& file, const ImageLayout& layout = {}, ImageSource* source = nullptr) {
    ImageSource unread;
    return decode_image(std::as_bytes(std::span(file)), layout, source != nullptr ? source : &unread);
}

inline std::string text_of(std::span<const std::byte> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline void check_holds(const HostImage& image, const std::string& desc, const std::string& texels) {
    CHECK(to_string(image.desc()) == desc);
    CHECK(values_of<std::uint8_t>(image.bytes()) == values_of<std::uint8_t>(std::as_bytes(std::span(texels))));
}

inline void check_refused(const std::string& file, ErrorCode code, const std::vector<std::string>& parts) {
    check_error(code, parts, [&] { decoded(file); });
}

inline void check_every_cut(const std::string& file, std::size_t from = 0) {
    for (std::size_t size = from; size < file.size(); ++size) {
        INFO("cut to ", size, " of ", file.size(), " bytes");
        check_refused(file.substr(0, size), ErrorCode::file, {});
    }
}

}  // namespace texelink::test
