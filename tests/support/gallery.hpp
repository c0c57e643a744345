#pragma once

#include "support/rig.hpp"
#include "viewer/runner.hpp"
#include "viewer/viewer.hpp"

namespace texelink::test {

inline viewer::State state_of(const std::string& sample, const std::vector<std::string>& settings = {},
                              const std::vector<std::string>& look = {}) {
    viewer::State state(gallery::find_sample(sample));
    for (const std::string& setting : settings) state.settings.assign(setting);
    for (const std::string& setting : look) state.look.assign(setting);
    return state;
}

/// Draws a sample, and reads back all its images.
inline viewer::Result draw_sample(Rig& rig, const std::string& sample, const std::vector<std::string>& settings,
                                  Extent size = {320, 200}) {
    const viewer::State state = state_of(sample, settings);
    viewer::Runner runner(rig.context(), rig.options);
    viewer::Request request{state.sample, {state.settings, size}};
    for (const ImageDesc& desc : runner.update(request).images) request.images.push_back(desc.name);
    viewer::Result result = runner.update(request);
    if (result.error) throw Error(*result.error);
    return result;
}

}  // namespace texelink::test
