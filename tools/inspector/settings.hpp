#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace texelink::inspector {

/// A number in a range, or one of some named choices, counted from 0.
struct Parameter {
    std::string name;
    std::string help;
    double value = 0;
    double low = 0;
    double high = 1;
    double step = 0;  ///< Values are multiples of this, unless it is 0.
    std::vector<std::string> choices{};

    /// To the nearest value that is allowed.
    void set(double wanted);
    /// As --set takes it.
    [[nodiscard]] std::string text() const;

    bool operator==(const Parameter&) const = default;
};

Parameter choice(std::string name, std::string help, std::vector<std::string> choices, std::size_t chosen = 0);
inline Parameter toggle(std::string name, std::string help, bool on) {
    return choice(std::move(name), std::move(help), {"off", "on"}, on ? 1 : 0);
}

struct Settings {
    std::vector<Parameter> parameters;

    /// Null if there is none.
    Parameter* find(std::string_view name);
    [[nodiscard]] const Parameter& at(std::string_view name) const;
    float operator[](std::string_view name) const { return static_cast<float>(at(name).value); }
    /// A whole number, or a choice as its index or enumerator.
    template <class T = int>
    [[nodiscard]] T get(std::string_view name) const {
        return static_cast<T>(static_cast<long long>(at(name).value));
    }
    [[nodiscard]] std::string text(std::string_view name) const { return at(name).text(); }
    /// Takes NAME=VALUE.
    void assign(std::string_view assignment);

    bool operator==(const Settings&) const = default;
};

}  // namespace texelink::inspector
