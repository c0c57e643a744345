#include "support/exr_threads.hpp"

#include <ImfThreading.h>

#include <thread>

namespace texelink {

void decode_exr_on_all_cores() { Imf::setGlobalThreadCount(static_cast<int>(std::thread::hardware_concurrency())); }

}  // namespace texelink
