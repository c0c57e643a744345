#pragma once

#include "gallery/gallery.hpp"
#include "harness/rig.hpp"
#include "inspector/reader.hpp"
#include "inspector/screenshot.hpp"
#include "stage/runner.hpp"

namespace texelink::test {

inline stage::Sample sample_of(const std::string& name) { return stage::find_sample(gallery::samples(), name); }

inline inspector::State state_of(const std::string& sample, const std::vector<std::string>& settings = {}) {
    inspector::State state(sample_of(sample).subject);
    for (const std::string& setting : settings) state.settings.assign(setting);
    return state;
}

/// A running sample, as the viewer reads it.
class RunningSample {
public:
    RunningSample(Rig& rig, const stage::Sample& sample, Extent size)
        : request{sample.subject.name, {sample.subject.defaults, size}},
          runner_(rig.context(), rig.options, {sample}),
          reader_(runner_, rig.options.timeout) {}

    inspector::Result update(bool hurry = false) { return reader_.update(request, hurry); }

    inspector::Request request;

private:
    stage::Runner runner_;
    inspector::Reader reader_;
};

/// Draws a sample, and reads back all its images.
inline inspector::Result draw_sample(Rig& rig, const std::string& sample, const std::vector<std::string>& settings,
                                     Extent size = {320, 200}) {
    RunningSample running(rig, sample_of(sample), size);
    for (const std::string& setting : settings) running.request.view.settings.assign(setting);
    for (const ImageDesc& desc : running.update().images) running.request.images.push_back(desc.name);
    inspector::Result result = running.update();
    if (result.error) throw Error(*result.error);
    return result;
}

inline HostImage screenshot_of(Rig& rig, const stage::Sample& sample, const inspector::State& state,
                               const inspector::Screenshot& shot) {
    stage::Runner runner(rig.context(), rig.options, {sample});
    return inspector::screenshot(runner, rig.context(), rig.options, state, shot);
}

}  // namespace texelink::test
