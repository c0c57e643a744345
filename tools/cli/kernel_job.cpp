#include "cli/kernel_job.hpp"

#include <algorithm>

#include "cli/command.hpp"
#include "cli/outputs.hpp"
#include "cli/surface_format.hpp"
#include "support/text.hpp"

namespace texelink::cli {
namespace {

namespace fs = std::filesystem;

template <class T>
std::vector<std::byte> number_bytes(const std::string& text, const std::string& what) {
    const auto bytes = std::bit_cast<std::array<std::byte, sizeof(T)>>(parse_number<T>(text, what));
    return {bytes.begin(), bytes.end()};
}

struct NumberSyntax {
    std::string_view name;
    std::vector<std::byte> (*parse)(const std::string&, const std::string&);
};

constexpr auto number_syntaxes = std::to_array<NumberSyntax>({
    {"i8", number_bytes<std::int8_t>},
    {"u8", number_bytes<std::uint8_t>},
    {"i16", number_bytes<std::int16_t>},
    {"u16", number_bytes<std::uint16_t>},
    {"i32", number_bytes<std::int32_t>},
    {"u32", number_bytes<std::uint32_t>},
    {"i64", number_bytes<std::int64_t>},
    {"u64", number_bytes<std::uint64_t>},
    {"f32", number_bytes<float>},
    {"f64", number_bytes<double>},
});

/// A kernel along one axis would run each thread's work again in every row of a square block.
LaunchConfig launch_config(const KernelCommand& command, const Image* surface, std::uint32_t level) {
    const bool covers = command.grid.empty() && surface != nullptr;
    const bool one_axis = covers ? surface->desc().shape == Shape::d1 : command.grid.find(',') == std::string::npos;
    LaunchConfig config{.block = one_axis ? Dim3{256} : Dim3{16, 16}, .shared_bytes = command.shared_bytes};
    if (!command.block.empty()) config.block = parse_dim3(command.block, "--block");
    if (!command.grid.empty()) config.grid = parse_dim3(command.grid, "--grid");
    if (covers) config.grid = covering(*surface, config.block, level).grid;
    return config;
}

std::vector<std::byte> read_value(const Spec& spec) {
    constexpr std::size_t largest_variable = 1U << 30;
    std::error_code no_size;
    const std::size_t size = fs::file_size(spec.name, no_size);
    if (!no_size && size > largest_variable)
        usage_error("bytes:{} has {} bytes, more than any parameter or variable; in: passes a pointer", spec.name,
                    size);
    return read_buffer_file(spec, {}).bytes;
}

/// What a raw file holds, if its keys and its size agree on that.
std::optional<ImageDesc> raw_desc(const Spec& spec) {
    if (!is_raw_image(spec.name) || !spec.get("format") || !spec.get("size")) return std::nullopt;
    const ImageDesc desc = spec.layout().applied_to({.name = spec.name});
    validate(desc);
    std::error_code no_size;
    return fs::file_size(spec.name, no_size) == desc.packed_size() ? std::optional(desc) : std::nullopt;
}

void check_row_size(const Spec& spec, const FormatInfo& format, std::size_t size) {
    const std::optional<Extent> extent =
        spec.get("size") ? std::optional(parse_extent(spec.values.at("size"), "size")) : std::nullopt;
    const std::size_t texels =
        extent ? std::size_t{extent->width} * extent->height * extent->depth : size / format.texel_bytes();
    if (texels * format.texel_bytes() == size) return;
    usage_error("{}: {} texels of {} take {} bytes, but there are {}", spec.name, texels, format.name,
                texels * format.texel_bytes(), size);
}

}  // namespace

KernelJob::KernelJob(Context& context, const KernelCommand& command, const Kernel& kernel)
    : context_(context), arguments_(command.arguments.size()) {
    if (!context.can_run(command.target)) usage_error("this GPU cannot run code for {}", command.target);
    for (const std::string& assignment : command.symbols)
        symbols_.emplace_back(split_assignment(assignment, "--symbol").first, Value());
    const Keys texts = all_arguments(command);
    // With too many or too few, the launch is refused, and no argument is known to belong to a parameter.
    const std::size_t matched = arguments_.size() == kernel.parameter_count() ? arguments_.size() : 0;
    // Surfaces come last, since their formats may follow from the inputs.
    for (const bool surfaces : {false, true}) {
        for (std::size_t i = 0; i < texts.size(); ++i) {
            if (texts[i].starts_with("surf:") != surfaces) continue;
            value(i) = parse(texts[i], i < matched ? kernel.parameter(i) : ParameterInfo());
        }
    }
    config_ = launch_config(command, first_surface_, first_level_);
    has_grid_ = !command.grid.empty() || first_surface_ != nullptr;
}

KernelJob::Value KernelJob::parse(const std::string& text, const ParameterInfo& parameter) {
    const std::size_t colon = text.find(':');
    const std::string kind = text.substr(0, colon);
    const Keys kinds = Keys{"tex", "surf", "sampler", "in", "out", "bytes"} + names_of(number_syntaxes);
    if (colon == std::string::npos)
        usage_error("'{}' needs its kind in front, as in f32:2.5 or tex:photo.png; the kinds are {}", text,
                    fmt::join(kinds, ", "));
    index_of(kind, kinds, "kind of argument");
    const std::string rest = text.substr(colon + 1);

    if (kind == "tex") return texture(Spec(rest, keys_of(kind)));
    if (kind == "surf") return surface(Spec(rest, keys_of(kind)), parameter);
    if (kind == "out") return output_buffer(Spec(rest, keys_of(kind)), parameter);
    if (kind == "bytes") return Plain{read_value(Spec(rest, keys_of(kind))), Argument::Kind::bytes};
    if (kind == "in") {
        const Spec spec(rest, keys_of(kind));
        const BufferFile file = read_buffer_file(spec, parameter);
        if (file.form.image) input_formats_.push_back(file.form.image->format);
        return add_buffer(spec.name, file.bytes, file.bytes.size(), file.form, parameter.pointee).pointer();
    }
    if (kind == "sampler") {
        const Spec spec(rest.empty() ? rest : "," + rest, sampler_keys());
        if (!spec.name.empty())
            usage_error("'{}' takes key=value pairs, with the keys {}", text, fmt::join(sampler_keys(), ", "));
        return spec.sampler();
    }
    const std::vector<std::string> numbers = split(rest, '/');
    Plain plain{{}, kind[0] == 'f' ? Argument::Kind::floating : Argument::Kind::integer};
    for (const std::string& number : numbers) {
        const std::vector<std::byte> bytes =
            std::ranges::find(number_syntaxes, kind, &NumberSyntax::name)->parse(number, text);
        plain.number_size = bytes.size();
        plain.bytes.insert(plain.bytes.end(), bytes.begin(), bytes.end());
    }
    return plain;
}

std::string KernelJob::unused_name(const std::string& name) const {
    std::string unused = name;
    const auto has_it = [&](const auto& other) { return other.desc().name == unused; };
    for (int copy = 2; std::ranges::any_of(images_, has_it) || std::ranges::any_of(buffers_, has_it); ++copy)
        unused = fmt::format("{} ({})", name, copy);
    return unused;
}

const Buffer& KernelJob::add_buffer(const std::string& name, std::span<const std::byte> bytes, std::size_t size,
                                    BufferForm form, NumberType pointee) {
    Buffer& buffer = buffers_.emplace_back(context_.create_buffer({.size = size, .name = unused_name(name)}));
    if (form.element.size == 0) form.element = pointee;
    forms_.push_back(std::move(form));
    buffer.upload(bytes);
    uses_.push_back(writes(buffer));
    return buffer;
}

Image& KernelJob::add_image(const std::string& name, ImageDesc desc) {
    desc.name = unused_name(name);
    return images_.emplace_back(context_.create_image(desc));
}

const Image& KernelJob::add_image(const std::string& name, const HostImage& contents) {
    Image& image = add_image(name, contents.desc());
    image.upload(contents);
    return image;
}

const Image& KernelJob::add_input(const Spec& spec) {
    const std::optional<ImageDesc> desc = raw_desc(spec);
    if (!desc) return add_image(spec.name, spec.read());
    // An image that the device cannot hold is then refused before its file is read.
    Image& image = add_image(spec.name, *desc);
    image.upload(spec.read());
    return image;
}

KernelJob::Value KernelJob::row_texture(Spec spec) {
    spec.values.erase("shape");
    const bool read_element = spec.sampler().read_element;
    const std::optional<std::string> format = spec.get("format");
    if (!is_raw_image(spec.name) || !format) {
        const HostImage image = spec.read();
        input_formats_.push_back(image.desc().format);
        return add_buffer(spec.name, image.bytes(), image.bytes().size(), {.image = image.desc()})
            .texture(image.desc().format, read_element);
    }
    // A row may be longer than an image can be, so a raw file is taken as it is.
    const FormatInfo& texel = format_info(*format);
    std::error_code no_size;
    const std::size_t size = fs::file_size(spec.name, no_size);
    if (!no_size) check_row_size(spec, texel, size);
    const std::vector<std::byte> bytes = read_file(spec.name);
    check_row_size(spec, texel, bytes.size());
    input_formats_.push_back(texel.format);
    return add_buffer(spec.name, bytes, bytes.size(), {element_in(texel)}).texture(texel.format, read_element);
}

KernelJob::Value KernelJob::texture(const Spec& spec) {
    if (spec.get("shape") == "buffer") return row_texture(spec);
    const Sampler sampler = spec.sampler();
    const Image& image = add_input(spec);
    if ((format_info(image.desc().format).is_integer() || sampler.read_element) && spec.get("filter") == "linear") {
        usage_error(
            "{}: integers cannot be filtered, so filter=linear needs a normalized or float format, and read=float",
            spec.name);
    }
    input_formats_.push_back(image.desc().format);
    uses_.push_back(reads(image));
    textured_[image.texture(sampler).handle()] = &image;
    return image.texture(sampler);
}

const Image& KernelJob::blank_surface(const Spec& spec, const ParameterInfo& parameter) {
    ImageLayout layout = spec.layout();
    if (!layout.extent) usage_error("surf:{} needs a size, as in ,size=640x480, or ,from=FILE", spec.name);
    if (!layout.format) layout.format = default_surface_format(spec.name, parameter, input_formats_);
    const ImageDesc desc = layout.applied_to({.name = spec.name});
    validate(desc);
    check_encodable(spec.name, desc, output_axes(spec));
    return add_image(spec.name, desc);
}

const Image& KernelJob::continued_surface(const Spec& spec, const Spec& start, const ParameterInfo& parameter,
                                          std::string& loss) {
    ImageSource source;
    HostImage contents = start.read(&source);
    if (!spec.get("format")) {
        const VkFormat format = continued_surface_format(spec.name, parameter, contents.desc().format);
        if (format != contents.desc().format) contents = convert_image(contents, {.format = format}, &loss);
    }
    loss = joined_losses(source.loss, loss);
    warn_of_loss(start.name, loss);
    check_encodable(spec.name, contents.desc(), output_axes(spec));
    return add_image(spec.name, contents);
}

KernelJob::Value KernelJob::surface(const Spec& spec, const ParameterInfo& parameter) {
    const auto level = parse_number<std::uint32_t>(spec.get("level").value_or("0"), "level");
    const std::optional<Spec> start = start_of(spec);
    std::string loss;
    const Image& image = start ? continued_surface(spec, *start, parameter, loss) : blank_surface(spec, parameter);
    uses_.push_back(writes(image));
    outputs_.push_back(
        {spec.name, writes(image), same_file(spec.name, spec.get("from").value_or("")), loss, output_axes(spec)});
    if (first_surface_ == nullptr) {
        first_surface_ = &image;
        first_level_ = level;
    }
    Surface one_level = image.surface(level);
    if (parameter.is_surface_array) return SurfaceArray{&image};
    return one_level;
}

KernelJob::Value KernelJob::output_buffer(const Spec& spec, const ParameterInfo& parameter) {
    const std::optional<Spec> start = start_of(spec);
    BufferFile file = start ? read_buffer_file(*start, parameter) : BufferFile();
    const std::size_t size = plan_output_buffer(spec, parameter, file.bytes.size(), file.form);
    const Buffer& buffer = add_buffer(spec.name, file.bytes, size, file.form, parameter.pointee);
    outputs_.push_back({spec.name, writes(buffer), same_file(spec.name, spec.get("from").value_or("")), file.loss,
                        output_axes(spec), file.form});
    return buffer.pointer();
}

void KernelJob::check_outputs(const KernelCommand& command) const {
    const Keys inputs = files_read_by(command);
    for (auto output = outputs_.begin(); output != outputs_.end(); ++output) {
        const auto is_twin = [&](const Output& other) {
            return same_file(other.path, output->path) ||
                   fs::absolute(other.path).lexically_normal() == fs::absolute(output->path).lexically_normal();
        };
        if (std::any_of(outputs_.begin(), output, is_twin)) usage_error("{} is written by two arguments", output->path);
        if (output->in_place) check_in_place(output->path, output->loss_at_start);
        check_output(output->path, output->in_place ? sources_of(command) : inputs);
    }
}

Argument KernelJob::argument_of(ComputePass& pass, const Value& value, std::deque<DevicePointer>& tables) {
    return std::visit(
        [&]<class T>(const T& held) {
            if constexpr (std::is_same_v<T, Plain>) {
                return Argument::from_bytes(held.bytes, held.kind, held.number_size);
            } else if constexpr (std::is_same_v<T, SurfaceArray>) {
                return Argument(tables.emplace_back(pass.surfaces(*held.image)));
            } else {
                return Argument(held);
            }
        },
        value);
}

void KernelJob::set_sampler(std::size_t index, const Sampler& sampler) {
    const Texture* texture = std::get_if<Texture>(&value(index));
    if (texture == nullptr) {
        value(index) = sampler;
        return;
    }
    const Image* image = textured_.at(texture->handle());
    value(index) = image->texture(sampler);
    textured_[image->texture(sampler).handle()] = image;
}

bool KernelJob::is_output(const void* resource) const {
    const auto is_it = [&](const Output& output) {
        return output.source.image == resource || output.source.buffer == resource;
    };
    return std::ranges::any_of(outputs_, is_it);
}

const Image* KernelJob::sampled_image(std::size_t index) {
    const Texture* texture = std::get_if<Texture>(&value(index));
    const auto found = texture != nullptr ? textured_.find(texture->handle()) : textured_.end();
    return found != textured_.end() ? found->second : nullptr;
}

void KernelJob::restore() {
    for (const auto& restorer : restorers_) restorer();
    if (!restorers_.empty()) return;
    for (Buffer& buffer : buffers_)
        restorers_.emplace_back([&buffer, bytes = buffer.download()] { buffer.upload(bytes); });
    for (Image& image : images_) {
        if (is_output(&image))
            restorers_.emplace_back([&image, contents = image.download()] { image.upload(contents); });
    }
}

void KernelJob::set_symbols(ComputePass& pass, const Module& module) const {
    std::deque<DevicePointer> tables;
    for (const auto& [name, held] : symbols_) {
        const Argument argument = argument_of(pass, held, tables);
        const std::size_t plus = name.find('+');
        if (plus == std::string::npos) {
            pass.set(module, name, argument);
        } else {
            const auto offset = parse_number<std::size_t>(name.substr(plus + 1), "the offset of --symbol");
            pass.set_part(module, name.substr(0, plus), offset, argument);
        }
    }
}

void KernelJob::launch(ComputePass& pass, const Kernel& kernel) const {
    if (!has_grid_ && arguments_.size() == kernel.parameter_count())
        usage_error("give --grid: there is no surf: argument for the launch to cover");
    std::vector<Argument> arguments;
    std::deque<DevicePointer> tables;
    arguments.reserve(arguments_.size());
    for (const Value& held : arguments_) arguments.push_back(argument_of(pass, held, tables));
    pass.launch_list(kernel, config_, arguments);
}

Keys KernelJob::save(OutputFiles& files) const {
    Keys paths;
    for (const Output& output : outputs_) {
        const EncodedImage file =
            output.source.image != nullptr
                ? encode_image(output.path, output.source.image->download(), output.axes)
                : encode_buffer_file(output.path, output.source.buffer->download(), output.form, output.axes);
        add_output(files, output.path, file);
        paths.push_back(output.path);
    }
    return paths;
}

}  // namespace texelink::cli
