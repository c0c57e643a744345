#include "base/profiler.hpp"

// The header is a package of its own, which a small installation of the CUDA toolkit lacks.
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

namespace texelink {

ProfilerRange::ProfilerRange(const char* name) { nvtxRangePushA(name); }
ProfilerRange::~ProfilerRange() { nvtxRangePop(); }
void profiler_mark(const char* name) { nvtxMarkA(name); }

}  // namespace texelink
#else
namespace texelink {

ProfilerRange::ProfilerRange(const char* /*name*/) {}
ProfilerRange::~ProfilerRange() = default;
void profiler_mark(const char* /*name*/) {}

}  // namespace texelink
#endif
