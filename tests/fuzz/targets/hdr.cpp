// Sources: io/hdr.cpp io/decoded.cpp base/format.cpp base/host_image.cpp base/image_desc.cpp base/minifloat.cpp
// Sources: base/engine_format.cpp base/error.cpp base/format_names.cpp

#include "fuzz/target.hpp"
#include "io/codecs.hpp"
#include "io/layouts.hpp"

namespace texelink::fuzz {

std::vector<std::string> seeds() {
    using namespace test;
    return {hdr_file("-Y 1 +X 2", "abcdefgh"), hdr_file("+X 2 +Y 3", "abcd" + octets({1, 1, 1, 2}) + "abcdefghijkl"),
            hdr_file("+Y 1 -X 8", octets({2, 2, 0, 8, 136, 1, 136, 2, 2, 3, 4, 134, 5, 136, 128}))};
}

void run(std::span<const std::byte> input) { io::decode_hdr(input); }

}  // namespace texelink::fuzz
