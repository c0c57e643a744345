// NumPy arrays: a Python dictionary as text, then the elements.

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/tensor_axes.hpp"
#include "base/texel_codes.hpp"
#include "io/byte_reader.hpp"
#include "io/codecs.hpp"
#include "texelink/io/array_file.hpp"

namespace texelink::io {
namespace {

/// How NumPy spells a type.
struct ElementType {
    std::string_view code;
    std::string_view name;
    DataType type;

    [[nodiscard]] std::size_t size() const { return data_type_info(type).size; }
};

constexpr std::array<ElementType, 12> element_types{{
    {"b1", "bool", DataType::boolean},
    {"u1", "uint8", DataType::u8},
    {"u2", "uint16", DataType::u16},
    {"u4", "uint32", DataType::u32},
    {"u8", "uint64", DataType::u64},
    {"i1", "int8", DataType::i8},
    {"i2", "int16", DataType::i16},
    {"i4", "int32", DataType::i32},
    {"i8", "int64", DataType::i64},
    {"f2", "float16", DataType::f16},
    {"f4", "float32", DataType::f32},
    {"f8", "float64", DataType::f64},
}};

/// What ml_dtypes writes. They can be arrays, but not images. Where two have one code, a file is read as the first.
constexpr std::array<ElementType, 5> opaque_types{{
    {"V2", "bfloat16", DataType::bf16},
    {"f1", "float8_e5m2", DataType::e5m2},
    {"V1", "float8_e4m3fn", DataType::e4m3},
    {"V1", "float8_e8m0fnu", DataType::ue8m0},
    {"V1", "void8", DataType::ue5m3},
}};
/// NumPy's own limit.
constexpr std::size_t most_axes = 64;

struct Header {
    std::string_view descr;
    bool fortran = false;
    std::vector<std::uint32_t> shape;
};

/// Python's literals, as far as NumPy writes them.
class Literals {
public:
    explicit Literals(std::span<const std::byte> bytes) : text_(bytes, "NumPy header") {}

    bool accept(std::string_view token) {
        text_.take_while(is_space);
        return text_.accept(token);
    }

    void expect(std::string_view token) {
        if (!accept(token)) text_.reject("expected {} at '{}'", token, printable(text_.rest()));
    }

    std::string_view string() {
        if (accept("\"")) return text_.take_until('"');
        expect("'");
        return text_.take_until('\'');
    }

    /// Calls `item` for each of those that commas part, up to `end`.
    template <class Item>
    void each_until(std::string_view end, Item item) {
        while (!accept(end)) {
            item();
            if (accept(",")) continue;
            expect(end);
            break;
        }
    }

    std::uint32_t size() {
        const std::string_view digits = text_.take_while([](char c) { return c >= '0' && c <= '9'; });
        // Python 2 marks long integers.
        accept("L");
        return text_.number<std::uint32_t>(digits, "size");
    }

private:
    ByteReader text_;
};

Header read_header(ByteReader& file) {
    file.take(6);
    const auto [major, minor] = file.read<std::array<std::uint8_t, 2>>();
    if (major < 1 || major > 3) fail(ErrorCode::unsupported, "version {}.{} of .npy cannot be read", major, minor);
    Literals text(file.take(major == 1 ? file.read<std::uint16_t>() : file.read<std::uint32_t>()));
    Header header;
    text.expect("{");
    text.each_until("}", [&] {
        const std::string_view key = text.string();
        text.expect(":");
        if (key == "descr") {
            if (text.accept("[")) fail(ErrorCode::unsupported, "a structured NumPy array cannot be read as an image");
            header.descr = text.string();
        } else if (key == "fortran_order") {
            header.fortran = text.accept("True");
            if (!header.fortran) text.expect("False");
        } else if (key == "shape") {
            text.expect("(");
            text.each_until(")", [&] {
                if (header.shape.size() == most_axes) file.reject("the array has over {} axes", most_axes);
                header.shape.push_back(text.size());
            });
        } else {
            file.reject("the header has the unknown key '{}'", printable(key));
        }
    });
    if (header.descr.empty()) file.reject("the header gives no element type");
    return header;
}

std::string_view code_of(std::string_view descr) { return descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0); }

const ElementType& element_type(std::string_view descr) {
    const std::string_view code = code_of(descr);
    const auto found = std::ranges::find(element_types, code, &ElementType::code);
    if (found != element_types.end()) return *found;
    const std::string_view kind = code.starts_with('c') ? "complex " : "";
    fail(ErrorCode::unsupported, "NumPy's {}type '{}' cannot be read; these can: {}",
         code.starts_with('O') ? "pickled object " : kind, printable(descr),
         join(element_types, [](const ElementType& type) { return type.name; }));
}

const ElementType& array_element_type(std::string_view descr) {
    const auto opaque = std::ranges::find(opaque_types, code_of(descr), &ElementType::code);
    return opaque != opaque_types.end() ? *opaque : element_type(descr);
}

/// Whether three axes are slices, height and width, and not height, width and channels.
bool is_stack(const std::vector<std::uint32_t>& axes, const ImageLayout& layout) {
    if (axes.size() != 3 || !layout.shape) return false;
    if (axes[2] > 4) return layout.shape != Shape::d1 && layout.shape != Shape::d1_array && layout.shape != Shape::d2;
    // A picture with channels may be a strip that a size cuts into slices.
    const Extent volume{axes[2], axes[1], axes[0]};
    return layout.shape == Shape::d3 && layout.extent.value_or(volume) == volume;
}

/// A picture's codes are normalized, and any other integers are numbers.
ChannelType channel_type(const DataTypeInfo& element) {
    if (element.kind == NumberType::Kind::floating) return ChannelType::sfloat;
    if (element.kind == NumberType::Kind::signed_integer) return ChannelType::sint;
    return element.size <= 2 ? ChannelType::unorm : ChannelType::uint;
}

/// With its strides, and with two axes at least.
TensorDesc tensor_of(const Header& header, DataType type) {
    TensorDesc tensor{type, {header.shape.begin(), header.shape.end()}};
    if (tensor.shape.size() == 1) tensor.shape.insert(tensor.shape.begin(), 1);
    const std::size_t rank = tensor.shape.size();
    tensor.strides.resize(rank);
    std::size_t step = 1;
    for (std::size_t i = 0; i < rank; ++i) {
        const std::size_t axis = header.fortran ? i : rank - 1 - i;
        tensor.strides[axis] = static_cast<std::ptrdiff_t>(step);
        step *= tensor.shape[axis];
    }
    return tensor;
}

/// For a file whose axes the reader was not told.
TensorLayout usual_axes(const std::vector<std::uint32_t>& sizes, const ImageLayout& layout, std::string_view shape) {
    if (is_stack(sizes, layout)) return TensorLayout::nhw;
    if (sizes.size() < 3 || (sizes.back() >= 1 && sizes.back() <= 4)) return TensorLayout::hwc;
    fail(ErrorCode::unsupported,
         "the shape {} would have {} channels, and an image has 1 to 4; if the channels come before the height, read "
         "it with layout=chw{}",
         shape, sizes.back(),
         sizes.size() == 3 ? "; if it is (depth, height, width), with shape=3d or shape=2d_array" : "");
}

/// Texels that lie with no gaps, as a plane for each channel of each slice.
std::vector<std::byte> planes_of(std::span<const std::byte> texels, const ImageDesc& desc, const FormatInfo& format) {
    const std::size_t size = format.bits / 8;
    const std::size_t slice_bytes = texels.size() / desc.slice_count();
    std::vector<std::byte> planes(texels.size());
    std::byte* to = planes.data();
    for (std::size_t slice = 0; slice < texels.size(); slice += slice_bytes) {
        for (std::size_t channel = 0; channel < format.channels; ++channel) {
            for (std::size_t at = channel * size; at < slice_bytes; at += format.texel_bytes(), to += size)
                std::memcpy(to, &texels[slice + at], size);
        }
    }
    return planes;
}

/// A 64-bit element in 32 bits. Counts floats that change, and throws for integers that would.
std::uint32_t narrowed(std::uint64_t element, ChannelType type, std::size_t& rounded, std::size_t& overflowed) {
    const auto low = static_cast<std::uint32_t>(element);
    if (type == ChannelType::sfloat) {
        const auto value = std::bit_cast<double>(element);
        const auto single = static_cast<float>(value);
        if (static_cast<double>(single) != value && !std::isnan(value)) ++rounded;
        if (std::isinf(single) && !std::isinf(value)) ++overflowed;
        return std::bit_cast<std::uint32_t>(single);
    }
    const bool is_signed = type == ChannelType::sint;
    if (element == (is_signed ? static_cast<std::uint64_t>(sign_extend(low, 32)) : low)) return low;
    fail(ErrorCode::unsupported, "the value {} does not fit the 32 bits of a channel",
         is_signed ? std::to_string(static_cast<std::int64_t>(element)) : std::to_string(element));
}

/// Where an element stands when the first axis runs fastest, from where it stands when the last does.
std::size_t fortran_index(std::size_t index, std::span<const std::size_t> shape) {
    std::size_t result = 0;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        result = result * shape[axis] + index % shape[axis];
        index /= shape[axis];
    }
    return result;
}

const ElementType& element_type(DataType type) {
    const auto* const plain = std::ranges::find(element_types, type, &ElementType::type);
    return plain != element_types.end() ? *plain : *std::ranges::find(opaque_types, type, &ElementType::type);
}

std::vector<std::byte> file_of(DataType type, std::span<const std::size_t> shape, std::span<const std::byte> elements) {
    const char order = data_type_info(type).size == 1 ? '|' : '<';
    const std::string sizes = join(shape, [](std::size_t size) { return std::to_string(size); });
    std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}", order,
                                     element_type(type).code, sizes, shape.size() == 1 ? "," : "");
    // The elements start at a multiple of 64.
    if (shape.size() > most_axes) fail(ErrorCode::invalid_argument, "the shape ({}) has too many axes", sizes);
    constexpr std::size_t preamble = 10;
    const std::size_t length = std::max<std::size_t>((preamble + header.size()) / 64 + 1, 2) * 64 - preamble;
    header.resize(length - 1, ' ');
    const std::string version_and_length{1, 0, static_cast<char>(length & 0xff), static_cast<char>(length >> 8)};
    header = "\x93NUMPY" + version_and_length + header + '\n';
    std::vector<std::byte> file(header.size() + elements.size());
    const auto after_header = std::ranges::copy(std::as_bytes(std::span(header)), file.begin()).out;
    std::ranges::copy(elements, after_header);
    return file;
}

}  // namespace

Decoded decode_npy(std::span<const std::byte> bytes, const ImageLayout& layout) {
    ByteReader file(bytes, "NumPy file");
    const Header header = read_header(file);
    if (header.shape.empty()) file.reject("the array has no axes");
    if (header.shape.size() > 4) fail(ErrorCode::unsupported, "an array of over 4 axes is not an image");
    const ElementType& element = element_type(header.descr);
    const std::string shape = fmt::format("({})", join(header.shape, [](auto size) { return std::to_string(size); }));
    const TensorAxes axes =
        axes_of(tensor_of(header, element.type), layout.axes ? *layout.axes : usual_axes(header.shape, layout, shape));
    const auto layers = static_cast<std::uint32_t>(axes.batch.size);
    const auto height = static_cast<std::uint32_t>(axes.height.size);
    const auto width = static_cast<std::uint32_t>(axes.width.size);
    const auto channels = static_cast<std::uint32_t>(axes.channels.size);
    const std::size_t element_size = element.size();
    const ChannelType type = channel_type(data_type_info(element.type));
    const std::size_t size = std::min<std::size_t>(element_size, 4);
    const FormatInfo& format =
        format_info(format_with(channels == 3 ? 4 : channels, static_cast<std::uint32_t>(8 * size), type));
    const bool sliced = axes.has_batch;
    ImageDesc desc{.format = format.format,
                   .extent = {width, height},
                   .shape = sliced ? Shape::d2_array : Shape::d2,
                   .layers = layers};
    // A volume may have more slices than an array has layers.
    if (sliced && layout.shape == Shape::d3) desc = {format.format, {width, height, layers}, Shape::d3};
    check_claim(desc);
    const std::size_t plane = std::size_t{height} * width;
    const std::span<const std::byte> stored = file.take(plane * layers * channels * element_size);

    const auto step = [](const TensorAxes::Axis& axis) { return static_cast<std::size_t>(axis.stride); };
    const bool big_endian = header.descr.starts_with('>');
    const bool boolean = element.type == DataType::boolean;
    std::size_t rounded = 0;
    std::size_t overflowed = 0;
    const auto code_at = [&](std::size_t index) {
        std::array<std::byte, 8> held{};
        std::memcpy(held.data(), &stored[index * element_size], element_size);
        if (big_endian) std::ranges::reverse(std::span(held).first(element_size));
        const auto code = std::bit_cast<std::uint64_t>(held);
        if (boolean) return code != 0 ? 255U : 0U;
        return element_size == 8 ? narrowed(code, type, rounded, overflowed) : static_cast<std::uint32_t>(code);
    };
    const std::uint32_t opaque = opaque_code(format);
    HostImage image(desc);
    image.set_alpha_is_filler(format.is_integer() && channels == 3);
    std::byte* to = image.bytes().data();
    for (std::size_t row = 0; row < std::size_t{layers} * height; ++row) {
        const std::size_t start = row / height * step(axes.batch) + row % height * step(axes.height);
        for (std::size_t x = 0; x < width; ++x) {
            for (std::size_t c = 0; c < format.channels; ++c, to += size) {
                const std::uint32_t code =
                    c < channels ? code_at(start + x * step(axes.width) + c * step(axes.channels)) : opaque;
                std::memcpy(to, &code, size);
            }
        }
    }
    std::string loss = file.unread();
    if (overflowed > 0) add_loss(loss, fmt::format("{} float64 values are too large for 32 bits", overflowed));
    return {.image = std::move(image),
            .encoding = fmt::format("{} {}", element.name, shape),
            .loss = loss,
            .rounding = rounded == 0 ? "" : fmt::format("{} float64 values were rounded to 32 bits", rounded)};
}

EncodedImage encode_npy(const HostImage& image, TensorLayout axes) {
    const FormatInfo& given = format_info(image.desc().format);
    const FormatInfo& format = format_info(format_with(given.channels, given.bits == 10 ? 16 : given.bits, given.type));
    const std::optional<HostImage> converted =
        format.format == given.format ? std::nullopt : std::optional(image.converted(format.format));
    const std::span<const std::byte> elements = converted ? converted->bytes() : image.bytes();

    const TensorDesc tensor = tensor_for(converted ? converted->desc() : image.desc(), axes);
    if (axes != TensorLayout::chw) return {file_of(tensor.type, tensor.shape, elements)};
    return {file_of(tensor.type, tensor.shape, planes_of(elements, image.desc(), format))};
}

}  // namespace texelink::io

namespace texelink {

HostArray decode_array(std::span<const std::byte> bytes) {
    io::ByteReader file(bytes, "NumPy file");
    const io::Header header = io::read_header(file);
    const io::ElementType& element = io::array_element_type(header.descr);
    const std::size_t element_size = element.size();
    std::size_t count = 1;
    // The bound keeps the product from overflowing, and is still too many for the file.
    for (const std::size_t size : header.shape) count = std::min(count, bytes.size()) * size;
    const std::span<const std::byte> stored = file.take(std::min(count, bytes.size()) * element_size);

    HostArray array{element.type, {header.shape.begin(), header.shape.end()}, {stored.begin(), stored.end()}};
    const bool big_endian = header.descr.starts_with('>');
    for (std::size_t i = 0; i < count && (header.fortran || big_endian); ++i) {
        const std::size_t from = header.fortran ? io::fortran_index(i, array.shape) : i;
        const std::span<std::byte> place = std::span(array.bytes).subspan(i * element_size, element_size);
        std::ranges::copy(stored.subspan(from * element_size, element_size), place.begin());
        if (big_endian) std::ranges::reverse(place);
    }
    return array;
}

std::vector<std::byte> encode_array(const HostArray& array) {
    const std::size_t size = TensorDesc{array.type, array.shape}.packed_size();
    if (size != array.bytes.size())
        fail(ErrorCode::invalid_argument, "the array's shape takes {} bytes, but there are {}", size,
             array.bytes.size());
    return io::file_of(array.type, array.shape, array.bytes);
}

}  // namespace texelink
