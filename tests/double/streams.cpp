#include "double/streams.hpp"

#include <algorithm>
#include <set>

namespace texelink::test {
namespace {

thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
std::optional<StreamObject> default_stream;

struct Graph : Object {
    std::vector<GraphNode> nodes;
};

std::vector<StreamObject*> all_streams() {
    std::vector<StreamObject*> streams{&*default_stream};
    for (const auto& [handle, object] : driver().objects) {
        if (auto* stream = dynamic_cast<StreamObject*>(object.get())) streams.push_back(stream);
    }
    return streams;
}

template <class Key>
std::uint64_t value_or_zero(const std::map<Key, std::uint64_t>& values, std::type_identity_t<Key> key) {
    const auto found = values.find(key);
    return found == values.end() ? 0 : found->second;
}

void spoil_unless(bool holds, GraphCapture& capture, const std::string& rule) {
    capture.is_spoilt |= !holds;
    require(holds, rule);
}

/// As cuThreadExchangeStreamCaptureMode describes it.
bool forbids_unsafe_calls(const GraphCapture& capture) {
    if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED) return false;
    if (capture.thread == std::this_thread::get_id()) return capture.mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    return thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL && capture.mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
}

/// CUDA does not list them. These are all that wait, ask about work, or make or free something with memory behind it.
bool is_unsafe(const std::string& call) {
    constexpr std::array words{"Query",  "Synchronize", "Elapsed",     "Alloc",       "Free",         "Register",
                               "Module", "Import",      "ExternalMem", "ArrayCreate", "ArrayDestroy", "Object"};
    return std::ranges::any_of(words, [&](const char* word) { return call.find(word) != std::string::npos; });
}

void status_after(std::uint64_t task) {
    const bool done = driver().stream.wait(task, {});
    if (driver().sticky != CUDA_SUCCESS) throw Refusal{driver().sticky};
    if (!done) throw Refusal{CUDA_ERROR_NOT_READY};
}

bool is_alive(const Object* wanted) {
    return std::ranges::any_of(driver().objects, [&](const auto& entry) { return entry.second.get() == wanted; });
}

}  // namespace

void Past::merge(const Past& other) {
    for (const auto& [stream, task] : other.tasks) tasks[stream] = std::max(tasks[stream], task);
    for (const auto& [timeline, value] : other.values) values[timeline] = std::max(values[timeline], value);
}

StreamObject& stream_of(CUstream stream) {
    return stream == CU_STREAM_LEGACY ? *default_stream : get<StreamObject>(stream);
}

void reset_default_stream() { default_stream.emplace(); }

void check_capture_mode(const std::string& call) {
    if (driver().captures == 0 || !is_unsafe(call)) return;
    for (const StreamObject* stream : all_streams()) {
        if (!stream->capture) continue;
        spoil_unless(!forbids_unsafe_calls(*stream->capture), *stream->capture,
                     "while a graph is being captured, this call needs the relaxed capture mode");
    }
}

CUresult exchange_capture_mode(CUstreamCaptureMode* mode) {
    std::swap(*mode, thread_mode);
    return CUDA_SUCCESS;
}

// CUDA would capture the others too. But a semaphore would then never be signalled, and host memory be read too late.
void capture_work(StreamObject& stream, const std::string& call, GraphNode node) {
    static const std::set<std::string> sound{"cuLaunchKernel", "cuMemcpy3DAsync", "cuMemcpyDtoDAsync",
                                             "cuMemsetD8Async"};
    spoil_unless(sound.contains(call), *stream.capture, "this work must not go into a graph");
    stream.capture->nodes.push_back(std::move(node));
    stream.is_unjoined = &stream != stream.capture->origin;
}

void require_behind_release(StreamObject& stream, const Export& memory, std::uint64_t task) {
    const auto awaited = std::ranges::find_if(
        memory.signals, [](const Export::Point& point) { return point.value <= point.timeline->awaited; });
    if (awaited == memory.signals.end()) {
        const auto reached = [](const Export::Point& point) { return wait_briefly(*point.timeline, point.value, 0); };
        require(std::ranges::any_of(memory.signals, reached), "CUDA, or the host, must wait for the release");
        return;
    }
    const Export* timeline = awaited->timeline.get();
    require(value_or_zero(stream.past.values, timeline) >= awaited->value,
            "another stream must be forked from the one that waits for the release");
    if (std::ranges::count(stream.timelines, timeline) > 0) return;
    for (StreamObject* lender : all_streams()) {
        if (std::ranges::count(lender->timelines, timeline) > 0) lender->borrowers[&stream] = task;
    }
}

void note_wait(StreamObject& stream, const Export& timeline, std::uint64_t value) {
    stream.past.merge({.tasks = {}, .values = {{&timeline, value}}});
    if (std::ranges::count(stream.timelines, &timeline) == 0) stream.timelines.push_back(&timeline);
}

// The signal is given all the same, or else Vulkan would wait for ever.
void require_borrowers_joined(StreamObject& stream) {
    for (const auto& [other, task] : std::exchange(stream.borrowers, {})) {
        if (value_or_zero(stream.past.tasks, other) < task)
            violation("another stream's work on shared memory must be joined before the signal");
    }
}

bool double_is_behind(CUstream later, CUstream earlier) {
    const std::scoped_lock lock(double_mutex());
    const StreamObject& first = stream_of(earlier);
    return value_or_zero(stream_of(later).past.tasks, &first) >= first.last_task;
}

namespace calls {

void query_stream(CUstream stream) {
    const StreamObject& asked = stream_of(stream);
    if (asked.capture) spoil_unless(false, *asked.capture, "a stream that is capturing cannot be queried");
    status_after(asked.last_task);
}

void create_event(CUevent* out, unsigned flags) {
    create<Event>(out, "cuEventCreate").has_timing = (flags & CU_EVENT_DISABLE_TIMING) == 0;
}

void record_event(CUevent event, CUstream stream) {
    auto& recorded = get<Event>(event);
    StreamObject& on = stream_of(stream);
    recorded.capture = on.capture;
    recorded.captured_on = on.capture ? &on : nullptr;
    if (on.capture) return;
    enqueue(stream, {&recorded}, [&recorded] { recorded.reached = std::chrono::steady_clock::now(); });
    recorded.past = on.past;
}

void query_event(CUevent event) {
    const auto& asked = get<Event>(event);
    if (const std::shared_ptr<GraphCapture> capture = asked.capture.lock()) capture->is_spoilt = true;
    require(asked.captured_on == nullptr, "an event that was recorded into a graph cannot be queried");
    status_after(asked.last_task);
}

void elapsed_time(float* out, CUevent start, CUevent end) {
    for (CUevent event : {start, end}) {
        require(get<Event>(event).has_timing && get<Event>(event).last_task != 0,
                "both events are made for timing, and have been recorded");
        query_event(event);
    }
    *out = std::chrono::duration<float, std::milli>(get<Event>(end).reached - get<Event>(start).reached).count();
}

void wait_event(CUstream stream, CUevent event, unsigned flags) {
    require(flags == 0, "a wait has no flags");
    StreamObject& waiter = stream_of(stream);
    const auto& awaited = get<Event>(event);
    const std::shared_ptr<GraphCapture> capture = awaited.capture.lock();
    if (waiter.capture)
        spoil_unless(capture == waiter.capture, *waiter.capture, "a graph cannot wait for work outside it");
    if (!capture) {
        waiter.past.merge(awaited.past);
    } else if (&waiter == capture->origin) {
        awaited.captured_on->is_unjoined = false;
    } else {
        waiter.capture = capture;
        waiter.is_unjoined = true;
    }
}

void begin_capture(CUstream stream, CUstreamCaptureMode mode) {
    StreamObject& origin = stream_of(stream);
    require(stream != CU_STREAM_LEGACY && !origin.capture, "the default stream cannot capture, and none can twice");
    origin.capture = std::make_shared<GraphCapture>(GraphCapture{&origin, mode, std::this_thread::get_id()});
    ++driver().captures;
}

void is_capturing(CUstream stream, CUstreamCaptureStatus* out) {
    const std::shared_ptr<GraphCapture>& capture = stream_of(stream).capture;
    *out = CU_STREAM_CAPTURE_STATUS_NONE;
    if (capture) *out = capture->is_spoilt ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

void end_capture(CUstream stream, CUgraph* out) {
    const std::shared_ptr<GraphCapture> capture = stream_of(stream).capture;
    require(capture && capture->origin == &stream_of(stream), "a capture ends on the stream that it began on");
    require(capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture->thread == std::this_thread::get_id(),
            "a capture ends on the thread that it began on");
    bool is_unjoined = false;
    for (StreamObject* member : all_streams()) {
        if (member->capture != capture) continue;
        is_unjoined |= std::exchange(member->is_unjoined, false);
        member->capture = nullptr;
    }
    --driver().captures;
    *out = nullptr;
    if (capture->is_spoilt) throw Refusal{CUDA_ERROR_STREAM_CAPTURE_INVALIDATED};
    if (is_unjoined) throw Refusal{CUDA_ERROR_STREAM_CAPTURE_UNJOINED};
    create<Graph>(out, "cuStreamEndCapture").nodes = std::move(capture->nodes);
}

void instantiate_graph(CUgraphExec* out, CUgraph graph, unsigned long long /*flags*/) {
    const auto& source = get<Graph>(graph);
    create<Graph>(out, "cuGraphInstantiate").nodes = source.nodes;
}

void launch_graph(CUgraphExec graph, CUstream stream) {
    for (const GraphNode& node : get<Graph>(graph).nodes) {
        require(std::ranges::all_of(node.used, is_alive), "all that a graph uses must outlive its launches");
        enqueue(stream, node.used, node.work);
    }
}

}  // namespace calls
}  // namespace texelink::test
