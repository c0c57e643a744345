#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "stage/sample.hpp"
#include "texelink/error.hpp"
#include "texelink/explain.hpp"

namespace texelink::inspector {

struct Pick {
    std::string image;
    TexelIndex texel;

    bool operator==(const Pick&) const = default;
};

/// All that the viewer wants to see.
struct Request {
    std::shared_ptr<const gallery::Sample> sample;
    gallery::View view{};
    unsigned revision = 0;              ///< Counts the saves of the kernel file. 0 stands for the PTX of the build.
    std::vector<std::string> files{};   ///< Images to list beside the sample's, as FILE[,key=value]...
    std::vector<std::string> images{};  ///< Those to read back, beside the picture.
    std::optional<Pick> pick{};

    bool operator==(const Request&) const = default;
};

struct PickResult {
    Pick pick;
    std::optional<Explanation> explanation{};  ///< Empty if no kernel wrote the texel.
    std::vector<std::shared_ptr<const HostImage>>
        sources{};  ///< What ImageAccess::image counts, as the launch found them.
};

/// After a failure it still holds the last good images.
struct Result {
    Request request{};
    std::vector<ImageDesc> images{};
    gallery::Contents contents{};
    gallery::Report report{};
    ContextInfo machine{};
    std::shared_ptr<const PickResult> picked{};
    std::optional<Error> error{};
    std::string notice{};     ///< Why the executor is not the one that was chosen.
    bool unfinished = false;  ///< Asking again, in no hurry, gives more.
    std::uint64_t draws = 0;  ///< How often a sample has been run.

    /// Null if there is none. An empty name stands for the picture.
    [[nodiscard]] const ImageDesc* find(std::string_view name) const;
    [[nodiscard]] std::shared_ptr<const HostImage> read(std::string_view name) const;
};

/// Answers requests, and does again only what has changed since the last.
class Runner {
public:
    /// `options` are those of the context, and make a `cpu` one if that is ever needed.
    Runner(Context& context, ContextOptions options) : chosen_(context), options_(std::move(options)) {}

    /// Never throws an Error: the result holds it.
    Result update(const Request& request, bool hurry = false);
    /// From any thread: cuts short the update that is running, where the executor can.
    void interrupt();

private:
    Context& context_for(const Request& request);
    void prepare(const Request& request);
    void draw(const Request& request, bool hurry, const std::string& captured = {});
    void draw_or_go_back(const Request& request, bool hurry);
    void explain_pick(const Request& request, const Pick& pick);
    void read_back(const Request& request);
    void answer(const Request& request, bool hurry);

    Context& chosen_;
    ContextOptions options_;
    std::mutex spare_mutex_;
    std::optional<Context> spare_;
    std::atomic<bool> interrupted_ = false;
    std::string gpu_failure_;

    std::shared_ptr<const gallery::Sample> sample_;
    std::optional<gallery::Stage> stage_;
    std::optional<unsigned> revision_;
    std::shared_ptr<const Module> module_;
    std::shared_ptr<const Module> last_good_;
    std::optional<Error> source_error_;  ///< Of the newest version of the file, while an older one runs.
    std::optional<Error> draw_error_;
    std::optional<gallery::View> drawn_;
    std::string captured_image_;
    std::shared_ptr<std::vector<Capture>> captures_;
    std::map<std::string, std::shared_ptr<const HostImage>> files_;
    Result result_;
};

}  // namespace texelink::inspector
