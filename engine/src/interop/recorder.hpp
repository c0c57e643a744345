#pragma once

// How inspect/ follows a context's passes. None of these calls throws, or changes what a pass does.

#include <memory>
#include <span>
#include <string_view>

namespace texelink {

class Argument;
struct CopyRequest;

namespace detail {

struct Launch;
struct Pass;

/// Follows one pass, from just before its function until it is destroyed, just after that.
class PassRecorder {
public:
    virtual ~PassRecorder() = default;

    virtual void before_launch(const Launch& launch, std::span<const Argument> given) noexcept = 0;
    virtual void before_copy(const CopyRequest& request) noexcept = 0;
    /// Once the launch or copy is queued. It is not called if that fails.
    virtual void after_step() noexcept = 0;
    /// From now on the application may change the resources unseen, through `what`, such as "stream()".
    virtual void note_outside_work(std::string_view what) noexcept = 0;
};

class Recorder {
public:
    virtual ~Recorder() = default;

    /// Null for a pass that is not wanted. For a pass in the queue, any thread may call it.
    virtual std::unique_ptr<PassRecorder> follow(Pass& pass, bool in_queue) noexcept = 0;
};

/// What TEXELINK_CAPTURE asks for, or null. Throws if it is malformed, or if its file could not be written.
std::unique_ptr<Recorder> recorder_from_environment();

/// Gives a pass its recorder, if it is wanted, for as long as this lives.
class RecordedScope {
public:
    RecordedScope(Pass& pass, bool in_queue);
    RecordedScope(const RecordedScope&) = delete;
    RecordedScope& operator=(const RecordedScope&) = delete;
    ~RecordedScope();

private:
    Pass& pass_;
};

}  // namespace detail
}  // namespace texelink
