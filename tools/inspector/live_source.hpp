#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>

#include "inspector/source.hpp"
#include "inspector/tensor.hpp"
#include "texelink/monitor.hpp"

namespace texelink::inspector {

/// A running application, as the inspector's source. Its subjects are everything at once, and each pass. It fetches
/// anew whenever the view's time moves. The slow calls wait for the application to poll the monitor.
class LiveSource : public Source {
public:
    static constexpr const char* everything = "everything";

    /// `monitor` may be null, and then there is only what show() is given.
    LiveSource(const Monitor* monitor, ContextInfo machine) : monitor_(monitor), machine_(std::move(machine)) {}

    // For any thread.
    void show(const std::string& name, HostImage image);
    void show(const std::string& name, std::shared_ptr<const Tensor> tensor);

    // For the interface's thread.
    [[nodiscard]] bool has_monitor() const { return monitor_ != nullptr; }
    [[nodiscard]] bool has_tensors() const;
    /// Says which image is in view, if one has been chosen, and whether a pixel of it is to be explained.
    void look_at(const std::string& image, bool explained);
    /// Whether fetching anew might give something else.
    [[nodiscard]] bool has_news() const;
    /// Lets go of all but the host's images. None of the slow calls may be running.
    void forget();

    [[nodiscard]] std::vector<std::string> subjects() const override;
    [[nodiscard]] Subject describe(const std::string& subject) const override;
    /// Counts the wishes for an explanation.
    unsigned revision(const std::string& subject) override;
    void interrupt() override { interrupted_ = true; }

    Overview update(const Query& query) override;
    HostImage read(const std::string& image) override;
    std::vector<std::byte> read_buffer(const std::string& buffer) override;
    std::shared_ptr<const Tensor> tensor(const std::string& buffer) override;
    std::vector<Capture> launches(const std::string& image) override;
    std::optional<Origin> origin(const std::string& image) override;

private:
    /// What show() was given: an image or a tensor.
    struct Given {
        std::string name;
        std::shared_ptr<const HostImage> image{};
        std::shared_ptr<const Tensor> tensor{};
    };

    /// What the interface's thread has said.
    struct Told {
        std::vector<Given> given;  ///< In the order in which their names first came.
        bool was_given_more = false;
        std::string in_view;
        bool explained = false;
        unsigned revision = 0;
    };
    /// What belongs to one moment of the application.
    struct Moment {
        std::string subject;
        double seconds = 0;
        Overview overview{};
        std::vector<Monitor::Item> items{};
        std::vector<Given> given{};
        std::map<std::string, std::shared_future<Monitor::Contents>> fetched{};
        std::set<std::string> looked_at{};
        std::string traced{};  ///< The image that `trace` is for.
        Monitor::Trace trace{};
    };

    void keep(Given given);
    [[nodiscard]] const Given* find_given(const std::string& name) const;
    void list(Moment& moment) const;
    static void list_given(Moment& moment);
    void trace(Moment& moment, const std::string& image);
    void fetch(Moment& moment, const std::string& name) const;
    const Monitor::Contents& contents_of(const std::string& name);
    template <class Future>
    void await(const Future& future) const;

    const Monitor* monitor_;
    const ContextInfo machine_;
    mutable std::mutex mutex_;
    Told told_;
    std::atomic<bool> interrupted_ = false;
    Moment moment_;
    std::uint64_t version_ = 0;
};

}  // namespace texelink::inspector
