// Sources: io/exif.cpp

#include "fuzz/target.hpp"
#include "io/codecs.hpp"
#include "io/layouts.hpp"

namespace texelink::fuzz {

std::vector<std::string> seeds() {
    using namespace test;
    return {exif_segment(6, false), exif_segment(3, true)};
}

void run(std::span<const std::byte> input) { io::exif_orientation(input); }

}  // namespace texelink::fuzz
