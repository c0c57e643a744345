#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "inspector/source.hpp"
#include "replay/rerun.hpp"
#include "stage/kernel_file.hpp"

namespace texelink::replay {

/// Compiles the files as they are now, for Replayer::replace_kernels().
std::vector<std::pair<std::string, std::string>> compile_sources(const CaptureFile& file,
                                                                 const std::vector<stage::KernelFile>& sources);

/// A capture file as the inspector's source, with a subject for each step. It shows what was recorded, and runs a step
/// only to explain it, or when a control or one of `sources` changes what it would do.
class CaptureSource : public inspector::Source {
public:
    /// `command` is how `render` is told of the file and of the sources.
    CaptureSource(const std::filesystem::path& path, const ContextOptions& options,
                  std::vector<stage::KernelFile> sources = {}, std::vector<std::string> command = {});

    [[nodiscard]] const Timeline& timeline() const { return timeline_; }

    [[nodiscard]] std::vector<std::string> subjects() const override { return titles_; }
    [[nodiscard]] inspector::Subject describe(const std::string& subject) const override;
    unsigned revision(const std::string& subject) override;
    void interrupt() override;

    inspector::Overview update(const inspector::Query& query) override;
    HostImage read(const std::string& image) override;
    std::vector<std::byte> read_buffer(const std::string& buffer) override;
    std::vector<Capture> launches(const std::string& image) override;
    std::optional<inspector::Origin> origin(const std::string& image) override;

private:
    /// What a name in the overview stands for: a resource of some step's pass.
    struct Shown {
        enum class When : std::uint8_t { before, after, recorded };

        const Step* step;
        std::size_t resource;
        When when;

        [[nodiscard]] const CapturedResource& captured() const { return step->pass.resources[resource]; }
    };

    [[nodiscard]] const Step& step_named(const std::string& subject) const;
    [[nodiscard]] const Shown& shown_named(const std::string& name) const;
    void load_sources();
    /// Returns what kept the step from running.
    std::optional<Error> run(const Step& step, const StepChanges& changes);
    void list(const std::string& name, const Shown& shown);
    void list_resources(const Step& step, bool is_changed);
    void add_notes(const Step& step, bool is_changed);
    /// The walk just before a step, with the changes to the subject if that came earlier.
    Rerun walk_to(std::size_t index);
    std::vector<std::byte> contents_of(const Shown& shown);

    const CaptureFile file_;
    const Timeline timeline_;
    Replayer replayer_;
    const std::vector<stage::KernelFile> sources_;
    const std::vector<std::string> command_;
    std::vector<std::string> titles_;
    stage::SaveWatcher watcher_;
    std::atomic<bool> interrupted_ = false;

    std::optional<unsigned> revision_;
    std::optional<Error> source_error_;
    const Step* step_ = nullptr;  ///< Null if the next update must start afresh.
    inspector::Settings settings_;
    StepChanges changes_;
    /// Just before the step, just after it, and as far as a look downstream has gone. Without `after_`, the step could
    /// not be run, and the file's contents are shown.
    Rerun before_;
    std::optional<Rerun> after_;
    std::optional<Rerun> ahead_;
    std::map<std::string, Shown> shown_;
    /// The launch that was last asked for, with the name that its image was given.
    std::optional<Written> traced_;
    std::string traced_name_;
    inspector::Overview overview_;
};

}  // namespace texelink::replay
