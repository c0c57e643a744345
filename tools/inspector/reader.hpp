#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "inspector/source.hpp"
#include "texelink/explain.hpp"

namespace texelink::inspector {

using Contents = std::map<std::string, std::shared_ptr<const HostImage>, std::less<>>;

struct Pick {
    std::string image;
    TexelIndex texel;

    bool operator==(const Pick&) const = default;
};

/// All that the viewer wants to see.
struct Request {
    std::string subject;
    View view{};
    unsigned revision = 0;              ///< From Source::revision().
    std::vector<std::string> files{};   ///< Images to list beside the subject's, as FILE[,key=value]...
    std::vector<std::string> images{};  ///< Those to read, beside the picture.
    std::optional<Pick> pick{};

    bool operator==(const Request&) const = default;
};

struct PickResult {
    Pick pick;
    std::optional<Explanation> explanation{};  ///< Empty if no kernel wrote the texel.
    /// What ImageAccess::image counts, as the launch found them.
    std::vector<std::shared_ptr<const HostImage>> sources{};
};

/// After a failure it still holds the last good images.
struct Result : Overview {
    Request request{};
    Contents contents{};
    std::shared_ptr<const PickResult> picked{};
    bool unfinished = false;  ///< Asking again, in no hurry, gives more.

    /// Null if there is none. An empty name stands for the picture.
    [[nodiscard]] const ImageDesc* find(std::string_view name) const;
    [[nodiscard]] std::shared_ptr<const HostImage> read(std::string_view name) const;
};

/// Answers requests from a source and the user's files, and reads again only what has changed.
class Reader {
public:
    /// `timeout` bounds the replay of a launch.
    Reader(Source& source, std::chrono::duration<double> timeout) : source_(source), timeout_(timeout) {}

    /// Never throws an Error: the result holds it.
    Result update(const Request& request, bool hurry = false);
    /// From any thread: cuts short the update that is running, where the source can.
    void interrupt();

private:
    void answer(const Request& request, bool hurry);
    void forget();
    void read_images(const std::vector<std::string>& names);
    void add_files(const std::vector<std::string>& files);
    PickResult explain_pick(const Pick& pick);

    Source& source_;
    std::chrono::duration<double> timeout_;
    std::atomic<bool> interrupted_ = false;
    Result result_;
    Contents files_;
    std::shared_ptr<const std::vector<Capture>> launches_;  ///< Those that may have written `traced_`.
    std::string traced_;
};

}  // namespace texelink::inspector
