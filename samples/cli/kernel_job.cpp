#include "cli/kernel_job.hpp"

#include <algorithm>

#include "cli/command.hpp"
#include "common/text.hpp"

#include "texelink/io/files.hpp"

namespace texelink::cli {
namespace {

namespace fs = std::filesystem;

template <class T>
std::vector<std::byte> number_bytes(const std::string& text, const std::string& what) {
    const auto bytes = std::bit_cast<std::array<std::byte, sizeof(T)>>(parse_number<T>(text, what));
    return {bytes.begin(), bytes.end()};
}

struct NumberType {
    std::string_view name;
    std::vector<std::byte> (*parse)(const std::string&, const std::string&);
};

constexpr auto number_types = std::to_array<NumberType>({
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

}  // namespace

gallery::KernelFile kernel_file(const KernelCommand& command) {
    if (!is_kernel_file(command.file)) usage_error("{}: a kernel file's name ends in .cuh, .cu or .ptx", command.file);
    const std::size_t number = command.target.find('_');
    if (number == std::string::npos) usage_error("--arch takes a target such as sm_89, not '{}'", command.target);
    CompileOptions options{{command.include_dirs.begin(), command.include_dirs.end()},
                           command.defines,
                           {"-arch=compute" + command.target.substr(number)}};
    if (command.debug) options.flags.emplace_back("-G");
    if (command.fast_math) options.flags.emplace_back("--use_fast_math");
    if (command.kernel.ends_with('>')) options.instances.push_back(command.kernel);
    return {command.file, {}, options};
}

KernelJob::KernelJob(Context& context, const KernelCommand& command)
    : context_(context), config_{.block = parse_dim3(command.block, "--block"), .shared_bytes = command.shared_bytes} {
    if (!context.can_run(command.target)) usage_error("this GPU cannot run code for {}", command.target);
    for (const std::string& text : command.arguments) arguments_.push_back(parse(text));
    for (const std::string& assignment : command.symbols) {
        const auto [name, text] = split_assignment(assignment, "--symbol");
        symbols_.emplace_back(name, parse(text));
    }
    if (!command.grid.empty()) {
        config_.grid = parse_dim3(command.grid, "--grid");
    } else if (first_surface_ != nullptr) {
        config_.grid = covering(*first_surface_, config_.block, first_level_).grid;
    }
    has_grid_ = !command.grid.empty() || first_surface_ != nullptr;
}

KernelJob::Value KernelJob::parse(const std::string& text) {
    const std::size_t colon = text.find(':');
    const std::string kind = text.substr(0, colon);
    const Keys kinds = Keys{"tex", "surf", "sampler", "in", "out", "bytes"} + names_of(number_types);
    if (colon == std::string::npos)
        usage_error("'{}' needs its kind in front, as in f32:2.5 or tex:photo.png; the kinds are {}", text,
                    fmt::join(kinds, ", "));
    index_of(kind, kinds, "kind of argument");
    const std::string rest = text.substr(colon + 1);

    if (kind == "tex") return texture(Spec(rest, image_keys() + sampler_keys()));
    if (kind == "surf") return surface(Spec(rest, image_keys() + Keys{"from", "level"}));
    if (kind == "out") return output_buffer(Spec(rest, {"bytes", "from"}));
    if (kind == "bytes") return Plain{read_file(rest), Argument::Kind::bytes};
    if (kind == "in") {
        const std::vector<std::byte> bytes = read_file(rest);
        return add_buffer(rest, bytes, bytes.size()).pointer();
    }
    if (kind == "sampler") {
        const Spec spec(rest.empty() ? rest : "," + rest, sampler_keys());
        if (!spec.name.empty())
            usage_error("'{}' takes key=value pairs, with the keys {}", text, fmt::join(sampler_keys(), ", "));
        return spec.sampler();
    }
    const std::vector<std::string> numbers = split(rest, '/');
    Plain plain{{}, kind[0] == 'f' ? Argument::Kind::floating : Argument::Kind::integer};
    if (numbers.size() > 1) plain.kind = Argument::Kind::bytes;
    for (const std::string& number : numbers) {
        const std::vector<std::byte> bytes =
            std::ranges::find(number_types, kind, &NumberType::name)->parse(number, text);
        plain.bytes.insert(plain.bytes.end(), bytes.begin(), bytes.end());
    }
    return plain;
}

const Buffer& KernelJob::add_buffer(const std::string& name, std::span<const std::byte> bytes, std::size_t size) {
    Buffer& buffer = buffers_.emplace_back(context_.create_buffer({.size = size, .name = name}));
    buffer.upload(bytes);
    uses_.push_back(writes(buffer));
    return buffer;
}

const Image& KernelJob::add_image(const std::string& name, const HostImage& contents) {
    ImageDesc desc = contents.desc();
    desc.name = name;
    // The same file may be given twice, and the inspector knows images by name.
    const auto same_name = [&](const Image& other) { return other.desc().name == desc.name; };
    for (int copy = 2; std::ranges::any_of(images_, same_name); ++copy) desc.name = fmt::format("{} ({})", name, copy);
    Image& image = images_.emplace_back(context_.create_image(desc));
    image.upload(contents);
    return image;
}

void KernelJob::add_output(const std::string& path, Use source) {
    for (const Output& other : outputs_) {
        if (fs::absolute(other.path).lexically_normal() == fs::absolute(path).lexically_normal())
            usage_error("{} is written by two arguments", path);
    }
    OutputFiles::check(path);
    outputs_.push_back({path, source});
}

KernelJob::Value KernelJob::texture(const Spec& spec) {
    const Sampler sampler = spec.sampler();
    if (spec.get("shape") == "buffer") {
        Spec flat = spec;
        flat.values.erase("shape");
        const ImageLayout layout = flat.layout();
        // A row may be longer than an image can be, so a raw file is taken as it is.
        const bool raw = is_raw_image(spec.name) && layout.format;
        const std::optional<HostImage> image = raw ? std::nullopt : std::optional(flat.read());
        const std::vector<std::byte> bytes =
            image ? std::vector(image->bytes().begin(), image->bytes().end()) : read_file(spec.name);
        const FormatInfo& format =
            format_info(image ? image->desc().format : layout.format.value_or(VK_FORMAT_UNDEFINED));
        const std::size_t texels =
            layout.extent ? std::size_t{layout.extent->width} * layout.extent->height * layout.extent->depth
                          : bytes.size() / format.texel_bytes();
        if (texels * format.texel_bytes() != bytes.size())
            usage_error("{}: {} texels of {} take {} bytes, but there are {}", spec.name, texels, format.name,
                        texels * format.texel_bytes(), bytes.size());
        return add_buffer(spec.name, bytes, bytes.size()).texture(format.format, sampler.read_element);
    }
    const Image& image = add_image(spec.name, spec.read());
    if ((format_info(image.desc().format).is_integer() || sampler.read_element) && spec.get("filter") == "linear") {
        usage_error(
            "{}: integers cannot be filtered, so filter=linear needs a normalized or float format, and read=float",
            spec.name);
    }
    uses_.push_back(reads(image));
    textured_[image.texture(sampler).handle()] = &image;
    return image.texture(sampler);
}

KernelJob::Value KernelJob::surface(const Spec& spec) {
    const ImageLayout layout = spec.layout();
    const std::optional<std::string> from = spec.get("from");
    if (!from && !layout.extent) usage_error("surf:{} needs a size, as in ,size=640x480, or ,from=FILE", spec.name);
    const Image& image =
        add_image(spec.name, from ? read_image(*from, layout) : HostImage(layout.applied_to({.name = spec.name})));
    const auto level = parse_number<std::uint32_t>(spec.get("level").value_or("0"), "level");
    check_encodable(spec.name, image.desc());
    add_output(spec.name, uses_.emplace_back(writes(image)));
    if (first_surface_ == nullptr) {
        first_surface_ = &image;
        first_level_ = level;
    }
    return image.surface(level);
}

KernelJob::Value KernelJob::output_buffer(const Spec& spec) {
    const std::optional<std::string> from = spec.get("from");
    const std::optional<std::string> size = spec.get("bytes");
    if (!from && !size) usage_error("out:{} needs ,bytes=N or ,from=FILE", spec.name);
    const std::vector<std::byte> bytes = from ? read_file(*from) : std::vector<std::byte>();
    const Buffer& buffer =
        add_buffer(spec.name, bytes, size ? parse_number<std::size_t>(*size, "bytes") : bytes.size());
    add_output(spec.name, writes(buffer));
    return buffer.pointer();
}

Argument KernelJob::argument_of(const Value& value) {
    return std::visit(
        []<class T>(const T& held) {
            if constexpr (std::is_same_v<T, Plain>) {
                return Argument::from_bytes(held.bytes, held.kind);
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

void KernelJob::restore() {
    for (const auto& restorer : restorers_) restorer();
    if (!restorers_.empty()) return;
    for (Buffer& buffer : buffers_)
        restorers_.emplace_back([&buffer, bytes = buffer.download()] { buffer.upload(bytes); });
    for (Image& image : images_) {
        if (std::ranges::any_of(outputs_, [&](const Output& output) { return output.source.image == &image; }))
            restorers_.emplace_back([&image, contents = image.download()] { image.upload(contents); });
    }
}

void KernelJob::set_symbols(ComputePass& pass, const Module& module) const {
    for (const auto& [name, held] : symbols_) pass.set(module, name, argument_of(held));
}

void KernelJob::launch(ComputePass& pass, const Kernel& kernel) const {
    if (!has_grid_ && arguments_.size() == kernel.parameter_count())
        usage_error("give --grid: there is no surf: argument for the launch to cover");
    std::vector<Argument> arguments;
    std::ranges::transform(arguments_, std::back_inserter(arguments), argument_of);
    pass.launch_list(kernel, config_, arguments);
}

std::vector<std::string> KernelJob::save() const {
    OutputFiles files;
    std::vector<std::string> paths;
    for (const auto& [path, source] : outputs_) {
        const EncodedImage file = source.image != nullptr ? encode_image(path, source.image->download())
                                                          : EncodedImage{source.buffer->download()};
        warn_of_loss(path, file.loss);
        files.add(path, file.bytes);
        paths.push_back(path);
    }
    files.commit();
    return paths;
}

}  // namespace texelink::cli
