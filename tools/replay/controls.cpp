#include "replay/controls.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace texelink::replay {
namespace {

using inspector::Parameter;
using ArgumentKind = CapturedArgument::Kind;

constexpr std::size_t most_numbers = 64;

template <class T>
T load(const std::byte* from) {
    T value{};
    std::memcpy(&value, from, sizeof value);
    return value;
}

double read_number(const std::byte* from, NumberType type) {
    if (type.is_float()) return type.size == sizeof(float) ? load<float>(from) : load<double>(from);
    std::uint64_t bits = 0;
    std::memcpy(&bits, from, type.size);
    if (type.kind == NumberType::Kind::unsigned_integer) return static_cast<double>(bits);
    const unsigned spare = 64 - 8 * type.size;
    return static_cast<double>(static_cast<std::int64_t>(bits << spare) >> spare);
}

void write_number(std::byte* to, NumberType type, double value) {
    if (!type.is_float()) {
        const auto whole = static_cast<std::int64_t>(value);
        std::memcpy(to, &whole, type.size);
    } else if (type.size == sizeof(float)) {
        const auto single = static_cast<float>(value);
        std::memcpy(to, &single, sizeof single);
    } else {
        std::memcpy(to, &value, sizeof value);
    }
}

/// Of four bytes of a struct. As floats, the integers that programs pass are tiny or NaN.
NumberType guess_type(const std::byte* word) {
    const float size = std::fabs(load<float>(word));
    const bool is_float = size == 0 || (size > 1e-12F && size < 1e12F);
    return {is_float ? NumberType::Kind::floating : NumberType::Kind::signed_integer, 4};
}

Sampler& sampler_in(StepChanges& changes, const Capture::TextureEntry& recorded) {
    const auto found = std::ranges::find(changes.samplers, recorded.handle, &Capture::TextureEntry::handle);
    return found != changes.samplers.end() ? found->sampler : changes.samplers.emplace_back(recorded).sampler;
}

std::size_t addressed_axes(Shape shape) {
    switch (shape) {
    case Shape::d1:
    case Shape::d1_array: return 1;
    case Shape::d2:
    case Shape::d2_array: return 2;
    case Shape::d3: return 3;
    default: return 0;
    }
}

}  // namespace

Controls::Controls(const Step& step) : step_(step) {
    if (!step.is_launch() || !step.is_replayable()) return;
    const CapturedStep& launch = step.recorded();
    for (std::size_t i = 0; i < launch.arguments.size(); ++i)
        add_argument(launch.arguments[i], fmt::format("arg{}", i + 1));
    for (const std::size_t r : step.inputs()) add_textures(step.pass.resources[r]);
    for (std::size_t i = 0; i < launch.samplers.size(); ++i)
        add_sampler(fmt::format("sampler{}", i + 1), launch.samplers[i], {});
}

StepChanges Controls::changes(const inspector::Settings& settings) const {
    StepChanges changes;
    for (std::size_t i = 0; i < std::min(setters_.size(), settings.parameters.size()); ++i) {
        if (settings.parameters[i] != defaults_.parameters[i]) setters_[i](changes, settings.parameters[i].value);
    }
    return changes;
}

void Controls::add(Parameter parameter, Setter setter) {
    // --set takes NAME=VALUE, and an image may have any name.
    std::ranges::replace(parameter.name, '=', '_');
    while (defaults_.find(parameter.name) != nullptr) parameter.name += '_';
    defaults_.parameters.push_back(std::move(parameter));
    setters_.push_back(std::move(setter));
}

void Controls::add_number(std::string name, std::string help, std::size_t offset, NumberType type) {
    if (type.is_float() && type.size < sizeof(float)) return;
    const std::vector<std::byte>& recorded = step_.recorded().bytes;
    Parameter parameter{std::move(name), std::move(help) + "; drag, or Ctrl+click to type",
                        read_number(&recorded[offset], type)};
    if (type.is_float()) {
        parameter.high = std::numeric_limits<float>::max();
        parameter.low = -parameter.high;
        // NaN would never equal itself, and so look like a change in every frame.
        if (std::isnan(parameter.value)) parameter.value = 0;
    } else {
        const bool is_signed = type.kind != NumberType::Kind::unsigned_integer;
        const double top = std::ldexp(1.0, std::min(static_cast<int>(8 * type.size) - (is_signed ? 1 : 0), 53));
        parameter.low = is_signed ? -top : 0;
        parameter.high = top - 1;
        parameter.step = 1;
    }
    add(std::move(parameter), [&recorded, offset, type](StepChanges& changes, double value) {
        if (!changes.arguments) changes.arguments = recorded;
        write_number(&(*changes.arguments)[offset], type, value);
    });
}

void Controls::add_argument(const CapturedArgument& argument, const std::string& name) {
    const std::string type = argument.type.empty() ? "A parameter" : argument.type;
    const NumberType number = argument.number;
    if (argument.kind == ArgumentKind::number) {
        for (std::size_t k = 0; k < std::min<std::size_t>(number.count, most_numbers); ++k) {
            add_number(number.count > 1 ? fmt::format("{}.{}", name, k) : name, type, argument.offset + k * number.size,
                       number);
        }
    }
    if (argument.kind != ArgumentKind::bytes) return;
    for (std::size_t at = 0; at + 4 <= std::min(argument.size, 4 * most_numbers); at += 4) {
        const NumberType guess = guess_type(&step_.recorded().bytes[argument.offset + at]);
        add_number(fmt::format("{}+{}", name, at),
                   fmt::format("{}, at byte {}, taken for {}", type, at, guess.is_float() ? "a float" : "an int"),
                   argument.offset + at, guess);
    }
}

void Controls::add_sampler(const std::string& name, const Capture::TextureEntry& entry, const ImageDesc& desc) {
    const auto add_choice = [&](std::string_view key, const char* help, std::vector<std::string> choices, auto field) {
        Sampler recorded = entry.sampler;
        using Type = std::remove_reference_t<decltype(field(recorded))>;
        add(inspector::choice(fmt::format("{}.{}", name, key), help, std::move(choices),
                              static_cast<std::size_t>(field(recorded))),
            [entry, field](StepChanges& changes, double value) {
                field(sampler_in(changes, entry)) = static_cast<Type>(static_cast<int>(value));
            });
    };
    const std::size_t axes = addressed_axes(desc.shape);
    for (std::size_t axis = 0; axis < axes; ++axis) {
        add_choice(std::string_view("uvw").substr(axis, 1), "The address mode", {"clamp", "wrap", "mirror", "border"},
                   [axis](Sampler& sampler) -> AddressMode& { return sampler.address.at(axis); });
    }
    if (axes == 0) {
        add_choice("seamless", "Filter across a cube's edges", {"off", "on"},
                   [](Sampler& sampler) -> bool& { return sampler.seamless; });
    }
    if (!format_info(desc.format).is_integer() && !entry.sampler.read_element) {
        add_choice("filter", "Between texels", {"linear", "point"},
                   [](Sampler& sampler) -> Filter& { return sampler.filter; });
    }
    if (desc.levels == 1) return;
    add_choice("mip", "Between levels", {"linear", "point"},
               [](Sampler& sampler) -> Filter& { return sampler.mip_filter; });
    add({name + ".bias", "Added to the level", entry.sampler.bias, -8, 8, 0.125},
        [entry](StepChanges& changes, double value) { sampler_in(changes, entry).bias = static_cast<float>(value); });
}

void Controls::add_textures(const CapturedResource& image) {
    constexpr std::size_t most_samplers = 8;
    const CapturedStep& launch = step_.recorded();
    std::vector<Capture::TextureEntry> used;
    for (const Capture::TextureEntry& texture : image.textures) {
        const bool is_given = std::ranges::any_of(launch.arguments, [&](const CapturedArgument& argument) {
            return argument.kind == ArgumentKind::texture && step_.handle_in(argument) == texture.handle;
        });
        if (is_given || (launch.has_hidden_handles && used.size() < most_samplers)) used.push_back(texture);
    }
    for (std::size_t k = 0; k < used.size(); ++k)
        add_sampler(used.size() > 1 ? fmt::format("{}.{}", image.name, k + 1) : image.name, used[k], image.desc);
}

}  // namespace texelink::replay
