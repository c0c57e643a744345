// Sources: io/pnm.cpp io/decoded.cpp base/format.cpp base/host_image.cpp base/image_desc.cpp base/minifloat.cpp
// Sources: base/engine_format.cpp base/error.cpp base/format_names.cpp

#include "fuzz/target.hpp"
#include "io/codecs.hpp"

namespace texelink::fuzz {

std::vector<std::string> seeds() {
    return {"P1\n# note\n3 2\n101\n0 1 0\n",
            "P2 2 1 1000 0 1000\n",
            "P3 1 1 15 1 2 3\n",
            "P4 9 2\nabcd",
            "P5 2 1 65535\r\nabcd",
            "P6 2 1 255\nabcdef",
            "P7\nWIDTH 2\nHEIGHT 1\nDEPTH 2\nMAXVAL 255\nTUPLTYPE GRAYSCALE_ALPHA\nENDHDR\nabcd",
            "Pf\n1 2\n-1.0\nabcdefgh",
            "PF\n1 1\n2.5\nabcdefghijkl",
            "PF4\n1 1\n-1\nabcdefghijklmnop"};
}

void run(std::span<const std::byte> input) { io::decode_pnm(input); }

}  // namespace texelink::fuzz
