#include "io/exr_channels.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

namespace texelink::io {
namespace {

/// The full names of a layer's channels, by their last parts in lower case.
using Layer = std::map<std::string, std::string>;

std::string lower_case(std::string text) {
    for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return text;
}

std::string layer_of(const std::string& channel) {
    const std::size_t dot = channel.rfind('.');
    return dot == std::string::npos ? "" : channel.substr(0, dot);
}

Layer best_layer(const std::vector<std::string>& all) {
    std::map<std::string, Layer> layers;
    for (const std::string& name : all) {
        const std::size_t start = name.rfind('.') + 1;
        std::string part = lower_case(name.substr(start));
        if (part == "red" || part == "green" || part == "blue" || part == "alpha") part.resize(1);
        layers[name.substr(0, start)].emplace(part, name);
    }
    // A picture comes before data, and the main picture before a renderer's passes.
    const auto rank = [](const auto& entry) {
        const auto& [prefix, layer] = entry;
        const std::string name = lower_case(prefix);
        const bool colour = layer.contains("r") || layer.contains("g") || layer.contains("b");
        const bool main = name.ends_with("combined.") || name.ends_with("beauty.") || name.ends_with("rgba.");
        return std::tuple(colour || (name.empty() && layer.contains("y")), name.empty(), main);
    };
    return std::ranges::max_element(layers, {}, rank)->second;
}

ExrChannels choose_in(const Layer& layer) {
    const auto has = [&](const char* part) { return layer.contains(part); };
    const auto name = [&](const char* part) { return has(part) ? layer.at(part) : ""; };
    if (layer.size() == 1) return {{layer.begin()->second}};
    if (has("r") && has("g") && !has("b") && !has("a")) return {{name("r"), name("g")}};
    if (has("r") || has("g") || has("b"))
        return {.names = {name("r"), name("g"), name("b"), name("a")}, .colour = true};
    if (name("y") == "Y" && name("ry") == "RY" && name("by") == "BY")
        return {.names = {"Y", "RY", "BY", name("a")}, .chroma = true, .colour = true};
    if (has("y") && !has("x") && has("a"))
        return {.names = {name("y"), "", "", name("a")}, .grey = true, .colour = true};
    if (has("y") && !has("x")) return {{name("y")}};
    if (has("x") && has("y") && has("z")) return {{name("x"), name("y"), name("z"), name(has("w") ? "w" : "a")}};
    ExrChannels chosen;
    for (const auto& [part, full] : layer) chosen.names.push_back(full);
    chosen.names.resize(layer.size() == 2 ? 2 : 4);
    return chosen;
}

}  // namespace

ExrChannels choose_channels(const std::vector<std::string>& all) {
    ExrChannels chosen = choose_in(best_layer(all));
    for (const std::string& name : all) {
        if (std::ranges::count(chosen.names, name) == 0) chosen.left_out.push_back(name);
    }
    return chosen;
}

std::vector<std::string> channels_named(const std::vector<std::string>& all, const std::string& name) {
    std::vector<std::string> found;
    std::ranges::copy_if(all, std::back_inserter(found), [&](const std::string& one) { return layer_of(one) == name; });
    if (found.empty() && std::ranges::count(all, name) > 0) return {name};
    return found;
}

std::vector<std::string> layer_names(const std::vector<std::string>& all) {
    std::set<std::string> names;
    for (const std::string& channel : all) names.insert(layer_of(channel).empty() ? channel : layer_of(channel));
    return {names.begin(), names.end()};
}

}  // namespace texelink::io
