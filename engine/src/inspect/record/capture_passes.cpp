// The two ways to ask for a capture: a call, and TEXELINK_CAPTURE.

#include "texelink/capture_passes.hpp"

#include <charconv>
#include <cstdio>
#include <limits>

#include "base/fail.hpp"
#include "base/platform.hpp"
#include "inspect/record/recorder.hpp"
#include "interop/access.hpp"
#include "interop/core.hpp"

namespace texelink {
namespace {

using inspect::CaptureSink;

/// Where no context's log is at hand.
void tell(const char* level, const std::string& text) {
    static_cast<void>(std::fprintf(stderr, "texelink: %s: %s\n", level, escape_controls(text).c_str()));
}

std::uint64_t parse_count(std::string_view key, std::string_view text) {
    std::uint64_t count = 0;
    const auto [end, status] = std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), count);
    if (status != std::errc{} || end != std::to_address(text.end()))
        fail(ErrorCode::invalid_argument, "{}= takes a whole number, not '{}'", key, text);
    return count;
}

void assign(CaptureOptions& options, std::string_view key, std::string_view value) {
    if (key == "passes") {
        options.passes = value == "all" ? std::numeric_limits<std::uint64_t>::max() : parse_count(key, value);
    } else if (key == "skip") {
        options.skip = parse_count(key, value);
    } else if (key == "megabytes") {
        options.megabytes = parse_count(key, value);
    } else if (key == "name") {
        options.name = value;
    } else if (key == "on") {
        if (value != "failure") fail(ErrorCode::invalid_argument, "on= takes 'failure', not '{}'", value);
        options.on_failure = true;
    } else {
        fail(ErrorCode::invalid_argument, "there is no key '{}'; there are passes, skip, name, on and megabytes", key);
    }
}

/// FILE[,key=value]... The file's name may have commas too.
CaptureOptions parse_request(std::string_view text) {
    CaptureOptions options;
    for (std::size_t comma = text.rfind(','); comma != std::string_view::npos; comma = text.rfind(',')) {
        std::string_view part = text.substr(comma + 1);
        part.remove_prefix(std::min(part.find_first_not_of(' '), part.size()));
        const std::size_t equals = part.find('=');
        if (equals == std::string_view::npos || part.find('/') < equals) break;
        assign(options, part.substr(0, equals), part.substr(equals + 1));
        text = text.substr(0, comma);
    }
    std::string file(text);
    if (const std::size_t at = file.find("%p"); at != std::string::npos)
        file.replace(at, 2, std::to_string(platform::process_id()));
    options.file = file;
    return options;
}

/// The sinks of this process. The environment is the whole process's, and so is a failed test.
class Sinks {
public:
    Sinks() = default;
    Sinks(const Sinks&) = delete;
    Sinks& operator=(const Sinks&) = delete;
    ~Sinks() {
        const std::string complaint = requested_ && owner_ == platform::process_id() ? requested_->complaint() : "";
        if (!complaint.empty()) tell("warning", "TEXELINK_CAPTURE: " + complaint);
    }

    static Sinks& instance() {
        static Sinks sinks;
        return sinks;
    }

    std::shared_ptr<CaptureSink> make(const CaptureOptions& options) {
        auto sink = std::make_shared<CaptureSink>(options);
        const std::scoped_lock lock(mutex_);
        std::erase_if(all_, [](const auto& known) { return known.expired(); });
        all_.push_back(sink);
        return sink;
    }

    /// All contexts get the same one. A child of fork() must not write through its parent's.
    std::shared_ptr<CaptureSink> for_request(const std::string& request) {
        const std::scoped_lock lock(mutex_);
        if (request != request_ || owner_ != platform::process_id()) {
            requested_ = make(parse_request(request));
            request_ = request;
            owner_ = platform::process_id();
        }
        return requested_;
    }

    std::vector<std::weak_ptr<CaptureSink>> all() {
        const std::scoped_lock lock(mutex_);
        return all_;
    }

private:
    std::recursive_mutex mutex_;
    std::vector<std::weak_ptr<CaptureSink>> all_;
    std::string request_;
    std::shared_ptr<CaptureSink> requested_;
    std::uint64_t owner_ = 0;
};

}  // namespace

std::unique_ptr<detail::Recorder> detail::recorder_from_environment() {
    const std::string request = platform::environment("TEXELINK_CAPTURE");
    if (request.empty()) return nullptr;
    try {
        return inspect::make_recorder(Sinks::instance().for_request(request));
    } catch (const Error& error) {
        fail(error.code(), "TEXELINK_CAPTURE: {}", error.what());
    }
}

void capture_passes(Context& context, const CaptureOptions& options) {
    detail::Core& core = *detail::Access::core(context);
    core.recorder = inspect::make_recorder(Sinks::instance().make(options));
}

std::vector<std::filesystem::path> save_failure_captures() {
    std::vector<std::filesystem::path> files;
    for (const std::weak_ptr<CaptureSink>& known : Sinks::instance().all()) {
        const std::shared_ptr<CaptureSink> sink = known.lock();
        try {
            if (auto file = sink ? sink->save_kept() : std::nullopt) files.push_back(std::move(*file));
        } catch (const Error& error) {
            tell("error", fmt::format("the capture of a failure is lost: {}", error.what()));
        }
    }
    return files;
}

}  // namespace texelink
