#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "texelink/render/renderer.hpp"

namespace texelink::gallery {

/// A number in a range, or one of some named choices, counted from 0.
struct Parameter {
    std::string name;
    std::string help;
    float value = 0;
    float low = 0;
    float high = 1;
    std::vector<std::string> choices{};

    bool operator==(const Parameter&) const = default;
};

struct Settings {
    std::vector<Parameter> parameters;

    /// Null if there is none.
    Parameter* find(std::string_view name);
    float operator[](std::string_view name) const;
    [[nodiscard]] std::size_t choice(std::string_view name) const { return static_cast<std::size_t>((*this)[name]); }
    /// Takes NAME=VALUE.
    void assign(std::string_view assignment);

    bool operator==(const Settings&) const = default;
};

/// What a picture depends on.
struct View {
    Settings settings;
    Extent size;
    double seconds = 0;

    bool operator==(const View&) const = default;
};

class Sample {
public:
    virtual ~Sample() = default;

    /// Returns a 2D image, which lives until the next call.
    virtual const Image& draw(Frame& frame, const View& view) = 0;
};

struct SampleInfo {
    std::string name;
    std::string summary;
    Settings defaults{};
    bool animated = false;
    std::function<std::unique_ptr<Sample>(Context&)> create{};
};

std::vector<SampleInfo> samples();
/// Throws, listing the real ones.
SampleInfo find_sample(std::string_view name);

}  // namespace texelink::gallery
