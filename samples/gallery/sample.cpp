#include "gallery/sample.hpp"

#include <algorithm>

#include "common/text.hpp"
#include "gallery/scene/scene.hpp"

namespace texelink::gallery {

Parameter* Settings::find(std::string_view name) {
    const auto found = std::ranges::find(parameters, name, &Parameter::name);
    return found == parameters.end() ? nullptr : &*found;
}

float Settings::operator[](std::string_view name) const {
    const auto found = std::ranges::find(parameters, name, &Parameter::name);
    if (found == parameters.end()) usage_error("there is no parameter '{}'", name);
    return found->value;
}

void Settings::assign(std::string_view assignment) {
    const auto [name, text] = split_assignment(assignment, "--set");
    Parameter& parameter = parameters[index_of(name, names_of(parameters), "parameter")];
    if (!parameter.choices.empty()) {
        parameter.value = static_cast<float>(index_of(text, parameter.choices, name));
        return;
    }
    const auto value = parse_number<float>(text, name);
    if (!(value >= parameter.low && value <= parameter.high))
        usage_error("{} runs from {} to {}, not to {}", name, parameter.low, parameter.high, text);
    parameter.value = value;
}

std::vector<SampleInfo> samples() { return {scene_sample()}; }

SampleInfo find_sample(std::string_view name) {
    const std::vector<SampleInfo> all = samples();
    return all[index_of(name, names_of(all), "sample")];
}

}  // namespace texelink::gallery
