#pragma once

// Names on the host's timeline in Nsight, through NVTX. With no profiler attached, each call is one test of a pointer.

namespace texelink {

/// Names what this thread does while it lives.
class ProfilerRange {
public:
    explicit ProfilerRange(const char* name);
    ProfilerRange(const ProfilerRange&) = delete;
    ProfilerRange& operator=(const ProfilerRange&) = delete;
    ~ProfilerRange();  // NOLINT(performance-trivially-destructible): not with NVTX.
};

/// Names this moment.
void profiler_mark(const char* name);

}  // namespace texelink
