#include "inspector/settings.hpp"

#include <algorithm>
#include <cmath>

#include "support/text.hpp"

namespace texelink::inspector {

void Parameter::set(double wanted) {
    if (!std::isnan(wanted)) value = std::clamp(step > 0 ? step * std::round(wanted / step) : wanted, low, high);
}

std::string Parameter::text() const {
    if (!choices.empty()) return choices[static_cast<std::size_t>(value)];
    // A slider leaves a float, which has a shorter spelling.
    const auto single = static_cast<float>(value);
    return single == value && step != 1 ? fmt::format("{}", single) : fmt::format("{}", value);
}

Parameter choice(std::string name, std::string help, std::vector<std::string> choices, std::size_t chosen) {
    const auto last = static_cast<double>(choices.size() - 1);
    return {std::move(name), std::move(help), static_cast<double>(chosen), 0, last, 1, std::move(choices)};
}

Parameter* Settings::find(std::string_view name) {
    const auto found = std::ranges::find(parameters, name, &Parameter::name);
    return found == parameters.end() ? nullptr : &*found;
}

const Parameter& Settings::at(std::string_view name) const {
    return parameters[index_of(name, names_of(parameters), "parameter")];
}

void Settings::assign(std::string_view assignment) {
    const auto [name, text] = split_assignment(assignment, "--set");
    Parameter& parameter = parameters[index_of(name, names_of(parameters), "parameter")];
    if (!parameter.choices.empty()) {
        parameter.value = static_cast<double>(index_of(text, parameter.choices, name));
        return;
    }
    const auto value = parse_number<double>(text, name);
    if (!(value >= parameter.low && value <= parameter.high))
        usage_error("{} runs from {} to {}, not to {}", name, parameter.low, parameter.high, text);
    if (parameter.step > 0 && std::fmod(value, parameter.step) != 0)
        usage_error("{} goes in steps of {}, so it cannot be {}", name, parameter.step, text);
    parameter.value = value;
}

}  // namespace texelink::inspector
