#pragma once

#include <atomic>
#include <chrono>

#include "inspector/result.hpp"
#include "support/stopwatch.hpp"

namespace texelink::inspector {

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
    void list_entries(const std::vector<std::string>& files);
    void add_file(const std::string& name, const OpenFile& file);
    void read_wanted(const Request& request);
    std::shared_ptr<const Tensor> read_buffer(const std::string& name);
    void show_tensor(const std::string& name, const TensorForm& form);
    Thumbnail thumbnail_of(const std::string& name, bool output);
    void make_thumbnails();
    PickResult explain_pick(const Pick& pick);

    Source& source_;
    std::chrono::duration<double> timeout_;
    std::atomic<bool> interrupted_ = false;
    Result result_;
    std::shared_ptr<Shelf> shelf_ = std::make_shared<Shelf>();
    ByName<Tensor> tensors_;  ///< Those of the files, and the buffers that are in view.
    bool thumbnails_hold_ = false;
    Stopwatch thumbnails_age_;
    std::shared_ptr<const std::vector<Capture>> launches_;  ///< Those that may have written `traced_`.
    std::string traced_;
};

}  // namespace texelink::inspector
