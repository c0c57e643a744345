// Sources: io/npy.cpp io/decoded.cpp base/format.cpp base/host_image.cpp base/image_desc.cpp base/minifloat.cpp
// Sources: base/engine_format.cpp base/error.cpp base/format_names.cpp

#include "fuzz/target.hpp"
#include "io/codecs.hpp"
#include "io/layouts.hpp"

namespace texelink::fuzz {

std::vector<std::string> seeds() {
    using namespace test;
    return {npy_file("'|u1'", "(1, 2, 3)", "abcdef"), npy_file("'|b1'", "(3,)", "abc"),
            npy_file("'>f8'", "(1L, 2L)", "abcdefghijklmnop"), npy_file("'<i8'", "(1, 1)", words({7, 0})),
            npy_file("'<f2'", "(2, 1, 2, 1)", "abcdefgh", "True")};
}

void run(std::span<const std::byte> input) { io::decode_npy(input); }

}  // namespace texelink::fuzz
