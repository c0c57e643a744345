#include "cli/buffer_file.hpp"

#include <algorithm>

#include "cli/kernel_command.hpp"
#include "support/text.hpp"
#include "texelink/io/array_file.hpp"
#include "texelink/io/files.hpp"

namespace texelink::cli {
namespace {

using Kind = NumberType::Kind;

bool names_array(const std::string& path) { return extension_of(path) == ".npy"; }

/// By its name, since bare bytes may start with anything.
bool names_image(const std::string& path) {
    const Keys extensions{".png", ".jpg", ".jpeg", ".exr", ".hdr",  ".pbm", ".pgm",
                          ".ppm", ".pnm", ".pam",  ".pfm", ".ktx2", ".dds"};
    return std::ranges::count(extensions, extension_of(path)) > 0;
}

bool has_image_keys(const Spec& spec) {
    return std::ranges::any_of(image_keys(), [&](const std::string& key) { return spec.values.contains(key); });
}

/// `held.count` is the number of channels, or 1 where that is not known.
bool points_to(NumberType pointee, NumberType held) {
    if (pointee.size == 0) return true;
    if (pointee.count > 1 && held.count > 1 && pointee.count != held.count) return false;
    // Halves and narrower floats are often passed as their bits.
    if (pointee.size == held.size) return pointee.is_float() == held.is_float() || (held.is_float() && held.size <= 2);
    const bool whole_texel = pointee.size == held.size * held.count;
    return whole_texel && pointee.is_integer() && held.size == 1;
}

BufferForm form_of(const HostArray& array) {
    // A kernel may store any byte over a boolean.
    const DataTypeInfo& type = data_type_info(array.type == DataType::boolean ? DataType::u8 : array.type);
    const bool is_told_by_number = data_type_of({type.kind, type.size}) == type.type;
    return {
        .element = {is_told_by_number ? type.kind : Kind::unknown, type.size}, .shape = array.shape, .type = type.type};
}

void check_array(const std::string& path, const BufferForm& form, const ParameterInfo& parameter) {
    const DataTypeInfo& type = data_type_info(form.type);
    NumberType held{type.kind, type.size};
    if (form.shape.size() > 1 && form.shape.back() <= 4) held.count = static_cast<std::uint32_t>(form.shape.back());
    if (points_to(parameter.pointee, held)) return;
    usage_error("{} holds {}-bit {} in the shape ({}), but the kernel takes {}", path, 8 * held.size,
                held.is_float() ? "floats" : "integers", fmt::join(form.shape, ", "), parameter.type);
}

void check_image(const std::string& path, const ImageDesc& desc, const ParameterInfo& parameter) {
    const FormatInfo& format = format_info(desc.format);
    const NumberType held = element_in(format);
    const bool spreads_grey = held.count == 1 && parameter.pointee.count > 1;
    if (points_to(parameter.pointee, held) && !spreads_grey) return;
    usage_error("{} is {}, but the kernel takes {}; give the format that it expects, as in ,format=rgba32_float", path,
                format.name, parameter.type);
}

/// Refuses a from= that has more than bytes=, before it is read.
void check_fits(const Spec& spec) {
    const std::optional<std::string> bytes = spec.get("bytes");
    std::error_code no_size;
    const std::size_t size = std::filesystem::file_size(spec.name, no_size);
    if (bytes && !no_size && size > parse_number<std::size_t>(*bytes, "bytes"))
        usage_error("{} has {} bytes, which do not fit in bytes={}", spec.name, size, *bytes);
}

std::size_t plan_image(const Spec& spec, const ParameterInfo& parameter, std::size_t from_size, BufferForm& form) {
    const ImageLayout layout = spec.layout();
    if (spec.get("bytes") || (!form.image && !(layout.extent && layout.format))) {
        usage_error(
            "out:{} is an image, so it takes a size and a format in place of bytes; bare bytes go in a .bin file",
            spec.name);
    }
    const ImageDesc desc = form.image.value_or(layout.applied_to({}));
    validate(desc);
    check_encodable(spec.name, desc, output_axes(spec));
    check_image(spec.name, desc, parameter);
    if (from_size != 0 && from_size != desc.packed_size())
        usage_error("out:{}: {} takes {} bytes, but from= has {}", spec.name, to_string(desc), desc.packed_size(),
                    from_size);
    form = {.image = desc};
    return desc.packed_size();
}

/// An array of `size` bytes, of what the kernel's pointer says, or else of what `known` does.
BufferForm array_form(const std::string& path, std::size_t size, const ParameterInfo& parameter,
                      const BufferForm& known) {
    NumberType item = parameter.pointee.size != 0 ? parameter.pointee : known.element;
    if (item.size == 0) item = {Kind::unsigned_integer, 1};
    const std::size_t item_size = std::size_t{item.size} * item.count;
    if (size % item_size != 0)
        usage_error("out:{}: {} bytes are not whole elements of {} bytes", path, size, item_size);
    BufferForm form{{item.kind, item.size}, {size / item_size}};
    form.type = data_type_of(item).value_or(known.type);
    if (data_type_info(form.type).size != item.size) form.type = *data_type_of({Kind::unsigned_integer, item.size});
    if (item.count > 1) form.shape.push_back(item.count);
    return form;
}

}  // namespace

NumberType element_in(const FormatInfo& format) {
    if (format.bits == 10) return {Kind::unsigned_integer, 4};
    const bool is_signed = format.type == ChannelType::sint || format.type == ChannelType::snorm;
    const Kind whole = is_signed ? Kind::signed_integer : Kind::unsigned_integer;
    return {format.type == ChannelType::sfloat ? Kind::floating : whole, format.bits / 8, format.channels};
}

BufferFile read_buffer_file(const Spec& spec, const ParameterInfo& parameter) {
    if (names_image(spec.name) || has_image_keys(spec)) {
        ImageSource source;
        const HostImage image = spec.read(&source);
        check_image(spec.name, image.desc(), parameter);
        warn_of_loss(spec.name, source.loss);
        return {{image.bytes().begin(), image.bytes().end()}, {.image = image.desc()}, source.loss};
    }
    if (!names_array(spec.name)) check_fits(spec);
    BufferFile file{read_file(spec.name)};
    if (!names_array(spec.name)) return file;
    try {
        HostArray array = decode_array(file.bytes);
        file = {std::move(array.bytes), form_of(array)};
    } catch (const Error& error) {
        throw Error(error.code(), fmt::format("{}: {}", spec.name, error.what()));
    }
    check_array(spec.name, file.form, parameter);
    return file;
}

std::size_t plan_output_buffer(const Spec& spec, const ParameterInfo& parameter, std::size_t from_size,
                               BufferForm& form) {
    const bool keeps_image = form.image && names_array(spec.name);
    if (names_image(spec.name) || has_image_keys(spec) || keeps_image)
        return plan_image(spec, parameter, from_size, form);
    const std::optional<std::string> bytes = spec.get("bytes");
    if (!bytes && !spec.get("from")) usage_error("out:{} needs ,bytes=N or ,from=FILE", spec.name);
    const std::size_t size = bytes ? parse_number<std::size_t>(*bytes, "bytes") : from_size;
    if (!names_array(spec.name)) {
        form = {};
    } else if (form.shape.empty() || size != from_size) {
        form = array_form(spec.name, size, parameter, form);
    }
    return size;
}

EncodedImage encode_buffer_file(const std::string& path, std::vector<std::byte> bytes, const BufferForm& form,
                                std::optional<TensorLayout> axes) {
    if (form.image) return encode_image(path, HostImage(*form.image, bytes), axes);
    if (form.shape.empty()) return {std::move(bytes)};
    return {encode_array({form.type, form.shape, std::move(bytes)})};
}

}  // namespace texelink::cli
