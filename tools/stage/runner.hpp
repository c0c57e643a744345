#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "inspector/source.hpp"
#include "stage/sample.hpp"

namespace texelink::stage {

/// Running samples, as the inspector's source. It draws only when something has changed, falls back on the last
/// kernels that worked, and carries on with `cpu` if the GPU fails.
class Runner : public inspector::Source {
public:
    /// `options` are those of the context, and make a `cpu` one if that is ever needed.
    Runner(Context& context, ContextOptions options, std::vector<Sample> samples)
        : chosen_(context), options_(std::move(options)), samples_(std::move(samples)) {}

    [[nodiscard]] std::vector<std::string> subjects() const override;
    [[nodiscard]] inspector::Subject describe(const std::string& subject) const override;
    /// Counts the saves of the sample's kernel file. 0 stands for the PTX of the build.
    unsigned revision(const std::string& subject) override;
    void interrupt() override;

    inspector::Overview update(const inspector::Query& query) override;
    HostImage read(const std::string& image) override;
    std::vector<Capture> launches(const std::string& image) override;
    std::vector<std::byte> read_buffer(const std::string& buffer) override;
    /// Any listed image but the one that is explained, whose earlier contents are gone.
    std::optional<inspector::Origin> origin(const std::string& image) override;
    bool recover(const Error& error) override;

private:
    [[nodiscard]] const Sample& sample_named(const std::string& name) const;
    [[nodiscard]] const Image& image_named(const std::string& name) const;
    [[nodiscard]] bool ends_gpu(const Error& error) const;
    Context& context_for(const Settings& settings);
    void load_kernels(unsigned revision);
    void draw(const View& view, bool hurry, const std::function<void(ComputePass&)>& watch = {});
    void draw_or_go_back(const View& view, bool hurry);

    Context& chosen_;
    ContextOptions options_;
    const std::vector<Sample> samples_;
    SaveWatcher watcher_;

    std::mutex spare_mutex_;
    std::optional<Context> spare_;
    std::atomic<bool> interrupted_ = false;
    std::string gpu_failure_;

    const Sample* sample_ = nullptr;
    std::optional<Stage> stage_;
    std::optional<unsigned> revision_;
    std::shared_ptr<const Program> module_;
    std::shared_ptr<const Program> last_good_;
    std::optional<Error> source_error_;  ///< Of the newest version of the file, while an older one runs.
    std::optional<Error> draw_error_;
    std::optional<View> drawn_;  ///< Empty if the next update must draw.
    std::string traced_;         ///< The image whose launches were last asked for.
    inspector::Overview overview_;
};

}  // namespace texelink::stage
