#pragma once

#include "gallery/gallery.hpp"
#include "harness/rig.hpp"
#include "inspector/screenshot.hpp"
#include "stage/runner.hpp"

namespace texelink::test {

inline inspector::State state_of(const std::string& sample, const std::vector<std::string>& settings = {},
                                 const std::vector<std::string>& look = {}) {
    inspector::State state(gallery::find_sample(sample));
    for (const std::string& setting : settings) state.settings.assign(setting);
    for (const std::string& setting : look) state.look.assign(setting);
    return state;
}

/// Draws a sample, and reads back all its images.
inline inspector::Result draw_sample(Rig& rig, const std::string& sample, const std::vector<std::string>& settings,
                                     Extent size = {320, 200}) {
    const inspector::State state = state_of(sample, settings);
    inspector::Runner runner(rig.context(), rig.options);
    inspector::Request request{state.sample, {state.settings, size}};
    for (const ImageDesc& desc : runner.update(request).images) request.images.push_back(desc.name);
    inspector::Result result = runner.update(request);
    if (result.error) throw Error(*result.error);
    return result;
}

}  // namespace texelink::test
