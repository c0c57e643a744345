#pragma once

#include "gallery/sample.hpp"

namespace texelink::gallery {

SampleInfo scene_sample();

}  // namespace texelink::gallery
