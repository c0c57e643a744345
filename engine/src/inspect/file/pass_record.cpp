// One list of fields serves both directions. To change a list is to change the file's version.

#include "inspect/file/pass_record.hpp"

#include <bit>
#include <limits>
#include <type_traits>

#include "base/fail.hpp"

namespace texelink::inspect {
namespace {

void fields(auto& each, StoredBytes& v) { each(v.size, v.blocks); }
void fields(auto& each, Dim3& v) { each(v.x, v.y, v.z); }
void fields(auto& each, LaunchConfig& v) { each(v.grid, v.block, v.shared_bytes); }
void fields(auto& each, NumberType& v) { each(v.kind, v.size, v.count); }
void fields(auto& each, ImageDesc& v) {
    each(v.format, v.shape, v.extent.width, v.extent.height, v.extent.depth, v.layers, v.levels, v.gather);
}
void fields(auto& each, Sampler& v) {
    each(v.address[0], v.address[1], v.address[2], v.filter, v.mip_filter, v.normalized);
    each(v.border[0], v.border[1], v.border[2], v.border[3], v.bias, v.min_lod, v.max_lod, v.seamless, v.read_element);
}
void fields(auto& each, Capture::TextureEntry& v) { each(v.handle, v.sampler); }
void fields(auto& each, Capture::SurfaceEntry& v) { each(v.handle, v.level); }
void fields(auto& each, Capture::LinearTextureEntry& v) { each(v.handle, v.format, v.read_element); }
void fields(auto& each, CapturedModule& v) { each(v.name, v.ptx); }
void fields(auto& each, CapturedResource::Version& v) { each(v.steps_done, v.bytes); }
void fields(auto& each, CapturedResource& v) {
    each(v.kind, v.id, v.name, v.writable, v.size, v.desc, v.address, v.pitch, v.module, v.symbol);
    each(v.textures, v.surfaces, v.linear_textures, v.versions);
}
void fields(auto& each, CapturedArgument& v) { each(v.kind, v.offset, v.size, v.type, v.number, v.resource, v.stores); }
void fields(auto& each, CapturedStep& v) {
    each(v.kind, v.name, v.milliseconds, v.faulted, v.module, v.symbol, v.config, v.bytes, v.arguments, v.samplers);
    each(v.has_hidden_handles, v.depends_on_order, v.from.resource, v.from.offset, v.to.resource, v.to.offset);
    each(v.copied);
}
void fields(auto& each, CapturedPass& v) {
    each(v.name, v.number, v.executor, v.device, v.checked, v.obstacle, v.fault, v.is_cut);
    each(v.modules, v.resources, v.steps);
}

// The last value of each enumeration.
constexpr auto last(AddressMode /*type*/) { return AddressMode::border; }
constexpr auto last(Filter /*type*/) { return Filter::point; }
constexpr auto last(Shape /*type*/) { return Shape::cube_array; }
constexpr auto last(VkFormat /*type*/) { return VK_FORMAT_MAX_ENUM; }
constexpr auto last(NumberType::Kind /*type*/) { return NumberType::Kind::unsigned_integer; }
constexpr auto last(CapturedResource::Kind /*type*/) { return CapturedResource::Kind::variable; }
constexpr auto last(CapturedArgument::Kind /*type*/) { return CapturedArgument::Kind::sampler; }
constexpr auto last(CapturedStep::Kind /*type*/) { return CapturedStep::Kind::outside; }

template <class Float>
using BitsOf = std::conditional_t<sizeof(Float) == 4, std::uint32_t, std::uint64_t>;

class Encoder {
public:
    std::vector<std::byte> bytes;

    void operator()(auto&... values) { (put(values), ...); }

private:
    /// LEB128.
    void number(std::uint64_t value) {
        for (; value >= 0x80; value >>= 7) bytes.push_back(static_cast<std::byte>(value | 0x80));
        bytes.push_back(static_cast<std::byte>(value));
    }
    void run(std::span<const std::byte> given) {
        number(given.size());
        bytes.insert(bytes.end(), given.begin(), given.end());
    }

    void put(std::string& text) { run(std::as_bytes(std::span(text))); }
    void put(std::vector<std::byte>& given) { run(given); }
    void put(std::optional<std::size_t>& index) { number(index ? *index + 1 : 0); }
    template <class T>
    void put(std::vector<T>& items) {
        number(items.size());
        for (T& item : items) put(item);
    }
    template <class T>
    void put(T& value) {
        if constexpr (std::is_class_v<T>) {
            fields(*this, value);
        } else if constexpr (std::is_floating_point_v<T>) {
            number(std::bit_cast<BitsOf<T>>(value));
        } else {
            number(static_cast<std::uint64_t>(value));
        }
    }
};

class Decoder {
public:
    explicit Decoder(std::span<const std::byte> bytes) : rest_(bytes) {}

    void operator()(auto&... values) { (get(values), ...); }
    [[nodiscard]] bool is_at_end() const { return rest_.empty(); }

private:
    std::span<const std::byte> take(std::uint64_t count) {
        if (count > rest_.size()) fail(ErrorCode::file, "it ends too soon");
        const std::span<const std::byte> taken = rest_.first(count);
        rest_ = rest_.subspan(count);
        return taken;
    }
    std::uint64_t number(std::uint64_t most = std::numeric_limits<std::uint64_t>::max()) {
        std::uint64_t value = 0;
        for (unsigned shift = 0; shift < 64; shift += 7) {
            const auto byte = std::to_integer<std::uint64_t>(take(1)[0]);
            value |= (byte & 0x7f) << shift;
            if (byte < 0x80 && value <= most) return value;
            if (byte < 0x80) break;
        }
        fail(ErrorCode::file, "a number is out of range");
    }

    void get(std::string& text) {
        const std::span<const std::byte> run = take(number());
        text.assign(reinterpret_cast<const char*>(run.data()), run.size());
    }
    void get(std::vector<std::byte>& bytes) {
        const std::span<const std::byte> run = take(number());
        bytes.assign(run.begin(), run.end());
    }
    void get(std::optional<std::size_t>& index) {
        if (const std::uint64_t stored = number(); stored != 0) index = stored - 1;
    }
    /// The count is not believed: the list grows as its items are read.
    template <class T>
    void get(std::vector<T>& items) {
        for (std::uint64_t left = number(); left > 0; --left) get(items.emplace_back());
    }
    template <class T>
    void get(T& value) {
        if constexpr (std::is_class_v<T>) {
            fields(*this, value);
        } else if constexpr (std::is_floating_point_v<T>) {
            BitsOf<T> bits = 0;
            get(bits);
            value = std::bit_cast<T>(bits);
        } else if constexpr (std::is_enum_v<T>) {
            value = static_cast<T>(number(static_cast<std::uint64_t>(last(value))));
        } else {
            value = static_cast<T>(number(std::numeric_limits<T>::max()));
        }
    }

    std::span<const std::byte> rest_;
};

}  // namespace

std::vector<std::byte> encode(PassRecord record) {
    Encoder encoder;
    encoder(record.previous, record.pass);
    return std::move(encoder.bytes);
}

PassRecord decode_pass(std::span<const std::byte> bytes) {
    PassRecord record;
    Decoder decoder(bytes);
    decoder(record.previous, record.pass);
    if (!decoder.is_at_end()) fail(ErrorCode::file, "it has bytes to spare");
    validate(record.pass);
    return record;
}

}  // namespace texelink::inspect
