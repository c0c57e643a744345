#pragma once

// The double's streams, events and graphs. One thread runs the work of all streams, in the order of the calls. So the
// order that CUDA would promise is followed apart from that, and work is held to it however the threads are timed.

#include <chrono>
#include <memory>
#include <thread>

#include "double/driver.hpp"

namespace texelink::test {

struct StreamObject;

/// All that is promised to have happened by some point of a stream.
struct Past {
    std::map<const StreamObject*, std::uint64_t> tasks;  ///< The last of each stream.
    std::map<const Export*, std::uint64_t> values;       ///< The highest of each timeline.

    void merge(const Past& other);
};

struct GraphNode {
    std::vector<Object*> used;
    std::function<void()> work;
};

struct GraphCapture {
    const StreamObject* origin;
    CUstreamCaptureMode mode;
    std::thread::id thread;
    std::vector<GraphNode> nodes{};
    bool is_spoilt = false;
};

struct StreamObject : Object {
    Past past;
    /// The timelines that it has waited on itself, which makes it the stream of their hand-offs.
    std::vector<const Export*> timelines;
    /// The last task of each other stream that has used the memory of those hand-offs.
    std::map<const StreamObject*, std::uint64_t> borrowers;
    std::shared_ptr<GraphCapture> capture;
    bool is_unjoined = false;  ///< Whether it has captured work that the origin of the capture does not wait for.
};

struct Event : Object {
    bool has_timing = false;
    Past past;
    std::chrono::steady_clock::time_point reached;
    // Of one that was last recorded under a capture.
    std::weak_ptr<GraphCapture> capture;
    StreamObject* captured_on = nullptr;
};

StreamObject& stream_of(CUstream stream);
void reset_default_stream();

/// Refuses a call that the thread's capture mode forbids, which spoils the captures that forbid it.
void check_capture_mode(const std::string& call);
CUresult exchange_capture_mode(CUstreamCaptureMode* mode);
/// Adds the work of a call to the stream's graph.
void capture_work(StreamObject& stream, const std::string& call, GraphNode node);

/// Refuses work on imported memory unless the stream is behind the release. `task` is the work's number.
void require_behind_release(StreamObject& stream, const Export& memory, std::uint64_t task);
void note_wait(StreamObject& stream, const Export& timeline, std::uint64_t value);
/// Refuses a signal that could pass another stream's work on the memory that it gives back.
void require_borrowers_joined(StreamObject& stream);

namespace calls {
void query_stream(CUstream stream);
void create_event(CUevent* out, unsigned flags);
void record_event(CUevent event, CUstream stream);
void query_event(CUevent event);
void elapsed_time(float* out, CUevent start, CUevent end);
void wait_event(CUstream stream, CUevent event, unsigned flags);
void begin_capture(CUstream stream, CUstreamCaptureMode mode);
void is_capturing(CUstream stream, CUstreamCaptureStatus* out);
void end_capture(CUstream stream, CUgraph* out);
void instantiate_graph(CUgraphExec* out, CUgraph graph, unsigned long long flags);
void launch_graph(CUgraphExec graph, CUstream stream);
}  // namespace calls

}  // namespace texelink::test
