#include "support/spec.hpp"

#include <algorithm>

#include "support/text.hpp"
#include "texelink/io/files.hpp"

namespace texelink {
namespace {

std::array<std::uint32_t, 3> parse_sizes(std::string_view text, char separator, std::string_view what) {
    const std::vector<std::string> parts = split(text, separator);
    if (parts.size() > 3) usage_error("{}: '{}' has more than three sizes", what, text);
    std::array<std::uint32_t, 3> sizes{1, 1, 1};
    for (std::size_t i = 0; i < parts.size(); ++i) {
        sizes[i] = parse_number<std::uint32_t>(parts[i], fmt::format("{} {}", what, text));
        if (sizes[i] == 0) usage_error("{} {}: sizes start at 1", what, text);
    }
    return sizes;
}

Keys address_modes() { return {"clamp", "wrap", "mirror", "border"}; }

Shape parse_shape(std::string_view text) {
    std::vector<std::string> names;
    for (int i = 0; i <= static_cast<int>(Shape::cube_array); ++i) names.emplace_back(to_string(static_cast<Shape>(i)));
    return static_cast<Shape>(index_of(text, names, "shape"));
}

/// Whether the end of a name, such as ",fromat=r8_unorm", is more likely a mistyped key.
bool looks_like_key(const std::string& name, const std::string& tail) {
    const std::size_t equals = tail.find('=');
    const std::string extension = std::filesystem::path(tail).extension().string();
    std::error_code ignored;
    const bool has_extension = extension.size() > 1 && std::isalpha(static_cast<unsigned char>(extension[1])) != 0;
    return equals != std::string::npos && !has_extension && !std::filesystem::exists(name, ignored);
}

/// With the keys that only an input has.
ImageLayout input_layout(const Spec& spec) {
    Spec rest = spec;
    rest.values.erase("exr_layer");
    rest.values.erase("alpha");
    ImageLayout layout = rest.layout();
    layout.exr_layer = spec.get("exr_layer");
    layout.axes = spec.axes();
    if (const auto text = spec.get("alpha"))
        layout.alpha = static_cast<Alpha>(index_of(*text, {"straight", "premultiplied"}, "kind of alpha"));
    return layout;
}

constexpr std::string_view face_mark = "{face}";

/// The files that `pattern` stands for, under whichever of the usual namings fits the most.
Keys face_files(const std::string& pattern) {
    const Keys namings{"px nx py ny pz nz",
                       "posx negx posy negy posz negz",
                       "+x -x +y -y +z -z",
                       "right left top bottom front back",
                       "right left up down front back",
                       "0 1 2 3 4 5"};
    std::vector<Keys> candidates;
    for (const std::string& naming : namings) {
        Keys& files = candidates.emplace_back(split(naming, ' '));
        for (std::string& file : files)
            file = std::string(pattern).replace(pattern.find(face_mark), face_mark.size(), file);
    }
    const auto found = [](const Keys& files) {
        std::error_code ignored;
        return std::ranges::count_if(files,
                                     [&](const std::string& file) { return std::filesystem::exists(file, ignored); });
    };
    const Keys& best = *std::ranges::max_element(candidates, {}, found);
    if (found(best) == 0)
        usage_error("{}: no file has that name with any of these faces: {}", pattern, fmt::join(namings, "; "));
    return best;
}

/// `source` receives the type of the last file, and the losses of all.
HostImage read_faces(const Keys& files, ImageLayout layout, ImageSource& source) {
    ImageLayout face{.format = layout.format,
                     .extent = layout.extent,
                     .exr_layer = layout.exr_layer,
                     .alpha = layout.alpha,
                     .axes = layout.axes};
    if (face.extent) face.extent->height = face.extent->width;
    std::vector<HostImage> faces;
    std::string losses;
    bool only_rounded = true;
    for (const std::string& file : files) {
        faces.push_back(read_image(file, face, &source));
        if (source.loss.empty()) continue;
        losses = joined_losses(losses, fmt::format("in {}, {}", file, source.loss));
        only_rounded = only_rounded && source.only_rounded;
    }
    layout.shape = layout.shape.value_or(Shape::cube);
    std::string loss_in_stacking;
    HostImage cube = convert_image(stack_images(faces), layout, &loss_in_stacking);
    source.loss = joined_losses(losses, loss_in_stacking);
    source.only_rounded = only_rounded && !losses.empty() && loss_in_stacking.empty();
    return cube;
}

}  // namespace

bool is_kernel_file(const std::string& path) {
    return std::ranges::count(Keys{".cu", ".cuh", ".ptx"}, extension_of(path)) > 0;
}

Keys image_keys() { return {"format", "shape", "size", "layers", "levels", "exr_layer", "alpha", "layout"}; }
Keys sampler_keys() {
    return {"address", "filter", "mip", "coords", "border", "bias", "min_lod", "max_lod", "seamless", "read"};
}

Keys operator+(Keys first, const Keys& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

Spec::Spec(std::string_view text, const Keys& keys) {
    const std::vector<std::string> parts = split(text, ',');
    name = parts[0];
    std::string* open = &name;
    for (std::size_t i = 1; i < parts.size(); ++i) {
        const std::string key = parts[i].substr(0, parts[i].find('='));
        if (key == parts[i] || std::ranges::find(keys, key) == keys.end()) {
            *open += "," + parts[i];
            const bool last = i + 1 == parts.size() || parts[i + 1].find('=') != std::string::npos;
            if (last && looks_like_key(*open, parts[i])) index_of(key, keys, "key");
        } else if (values.contains(key)) {
            usage_error("'{}' gives {} twice", text, key);
        } else {
            open = &(values[key] = parts[i].substr(key.size() + 1));
        }
    }
}

std::optional<std::string> Spec::get(std::string_view key) const {
    const auto found = values.find(key);
    return found == values.end() ? std::nullopt : std::optional(found->second);
}

ImageLayout Spec::layout() const {
    if (get("exr_layer") || get("alpha")) usage_error("{}: exr_layer and alpha are keys for an input image", name);
    ImageLayout layout;
    if (const auto text = get("format")) layout.format = format_info(*text).format;
    if (const auto text = get("shape")) layout.shape = parse_shape(*text);
    if (const auto text = get("size")) layout.extent = parse_extent(*text, "size");
    if (const auto text = get("layers")) layout.layers = parse_number<std::uint32_t>(*text, "layers");
    if (const auto text = get("levels"))
        layout.levels = *text == "all" ? all_levels : parse_number<std::uint32_t>(*text, "levels");
    return layout;
}

std::optional<TensorLayout> Spec::axes() const {
    const std::optional<std::string> text = get("layout");
    if (!text) return std::nullopt;
    using enum TensorLayout;
    return std::array{hwc, chw, nhw, hwc, chw}.at(index_of(*text, {"hwc", "chw", "nhw", "nhwc", "nchw"}, "layout"));
}

Keys Spec::files() const {
    std::error_code ignored;
    const bool plain = name.find(face_mark) == std::string::npos || std::filesystem::exists(name, ignored);
    return plain ? Keys{name} : face_files(name);
}

HostImage Spec::read(ImageSource* source) const {
    const Keys paths = files();
    const ImageLayout wanted = input_layout(*this);
    ImageSource found;
    HostImage image = paths.size() == 1 ? read_image(name, wanted, &found) : read_faces(paths, wanted, found);
    if (source == nullptr) warn_of_loss(name, found.loss);
    if (source != nullptr) *source = found;
    return image;
}

std::string joined_losses(const std::string& first, const std::string& second) {
    return first + (first.empty() || second.empty() ? "" : "; ") + second;
}

Spec Spec::bound_for(const std::string& output) const {
    Spec spec = *this;
    if (const std::optional<Alpha> alpha = alpha_of_output(output))
        spec.values.try_emplace("alpha", alpha == Alpha::straight ? "straight" : "premultiplied");
    return spec;
}

void warn_of_loss(const std::string& path, const std::string& loss) {
    if (!loss.empty()) fmt::print(stderr, "texelink: warning: {}\n", escape_controls(path + ": " + loss));
}

Sampler Spec::sampler() const {
    const auto choice = [&](std::string_view key, const Keys& choices) {
        return index_of(get(key).value_or(choices[0]), choices, key);
    };
    const auto number = [&](std::string_view key, float& value) {
        if (const auto text = get(key)) value = parse_number<float>(*text, key);
    };
    Sampler sampler{.filter = static_cast<Filter>(choice("filter", {"linear", "point"})),
                    .mip_filter = static_cast<Filter>(choice("mip", {"linear", "point"})),
                    .normalized = choice("coords", {"normalized", "texel"}) == 0,
                    .seamless = choice("seamless", {"1", "0"}) == 0,
                    .read_element = choice("read", {"float", "element"}) == 1};
    number("bias", sampler.bias);
    number("min_lod", sampler.min_lod);
    number("max_lod", sampler.max_lod);

    const std::vector<std::string> modes = split(get("address").value_or("clamp"), '/');
    if (modes.size() > 3) usage_error("address takes one mode, or one for each of up to three axes");
    for (std::size_t axis = 0; axis < (modes.size() == 1 ? 3 : modes.size()); ++axis) {
        sampler.address[axis] =
            static_cast<AddressMode>(index_of(modes[modes.size() == 1 ? 0 : axis], address_modes(), "address mode"));
    }
    const std::vector<std::string> border = split(get("border").value_or("0"), '/');
    if (border.size() > 4) usage_error("border takes up to four values, as in 1/0/0/1");
    for (std::size_t c = 0; c < border.size(); ++c) sampler.border[c] = parse_number<float>(border[c], "border");
    return sampler;
}

std::string layout_keys(const ImageDesc& desc) {
    return fmt::format("format={},shape={},size={}x{}x{},layers={},levels={}", format_info(desc.format).name,
                       to_string(desc.shape), desc.extent.width, desc.extent.height, desc.extent.depth, desc.layers,
                       desc.levels);
}

std::string sampler_text(const Sampler& sampler) {
    const auto mode = [&](std::size_t axis) {
        return address_modes()[static_cast<std::size_t>(sampler.address[axis])];
    };
    const auto filter = [](Filter chosen) { return chosen == Filter::linear ? "linear" : "point"; };
    return fmt::format(
        "address={}/{}/{},filter={},mip={},coords={},border={},bias={},min_lod={},max_lod={},seamless={:d},read={}",
        mode(0), mode(1), mode(2), filter(sampler.filter), filter(sampler.mip_filter),
        sampler.normalized ? "normalized" : "texel", fmt::join(sampler.border, "/"), sampler.bias, sampler.min_lod,
        sampler.max_lod, sampler.seamless, sampler.read_element ? "element" : "float");
}

Transport parse_transport(std::string_view text) {
    return static_cast<Transport>(index_of(text, {"auto", "shared", "buffer", "host"}, "transport"));
}

Extent parse_extent(std::string_view text, std::string_view what) {
    const auto [width, height, depth] = parse_sizes(text, 'x', what);
    return {width, height, depth};
}

Dim3 parse_dim3(std::string_view text, std::string_view what) {
    const auto [x, y, z] = parse_sizes(text, ',', what);
    return {x, y, z};
}

}  // namespace texelink
