#pragma once

#include <functional>
#include <string>
#include <vector>

#include "inspector/settings.hpp"
#include "replay/timeline.hpp"
#include "texelink/replayer.hpp"

namespace texelink::replay {

/// A recorded launch's numbers and samplers, as parameters of the inspector.
class Controls {
public:
    explicit Controls(const Step& step);

    /// As they were recorded.
    [[nodiscard]] const inspector::Settings& defaults() const { return defaults_; }
    /// What has not been touched keeps its recorded bits.
    [[nodiscard]] StepChanges changes(const inspector::Settings& settings) const;

private:
    using Setter = std::function<void(StepChanges&, double)>;

    void add(inspector::Parameter parameter, Setter setter);
    void add_number(std::string name, std::string help, std::size_t offset, NumberType type);
    void add_argument(const CapturedArgument& argument, const std::string& name);
    void add_sampler(const std::string& name, const Capture::TextureEntry& entry, const ImageDesc& desc);
    void add_textures(const CapturedResource& image);

    const Step& step_;
    inspector::Settings defaults_;
    std::vector<Setter> setters_;  ///< One for each parameter.
};

}  // namespace texelink::replay
