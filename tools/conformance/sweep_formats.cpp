// Each engine format in each shape, and video frames, through the typed handles.

#include <algorithm>
#include <cmath>
#include <cstring>

#include "conformance/footprints.hpp"
#include "conformance/format_oracle.hpp"
#include "conformance/formats.cuh"
#include "conformance/sweeps.hpp"
#include "formats.ptx.hpp"
#include "support/text.hpp"
#include "texelink/texelink.hpp"

namespace texelink::probes {
namespace {

using Color = std::array<float, 4>;

/// The first wrong value of a case.
struct Mismatch : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// Why a case cannot run here.
struct Skip : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// What a case runs on.
struct Bench {
    Context& context;
    const Module& module;
    const Link& link;

    template <class T>
    [[nodiscard]] Buffer buffer_of(const std::vector<T>& values) const {
        Buffer buffer = context.create_buffer({.size = values.size() * sizeof(T)});
        buffer.upload(std::as_bytes(std::span(values)));
        return buffer;
    }

    [[nodiscard]] Image image_of(ImageDesc desc, std::span<const std::byte> bytes) const {
        desc.transport = link.transport;
        Image image = context.create_image(desc);
        image.upload_bytes(bytes);
        return image;
    }

    void run(ListRef<Use> uses, const FunctionRef<void(ComputePass&)>& launches) const {
        run_pass(context, link.in_queue, uses, launches);
    }
};

template <class T>
std::vector<T> values_in(const std::vector<std::byte>& bytes) {
    std::vector<T> values(bytes.size() / sizeof(T));
    std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
    return values;
}

/// `part` is a channel, or the place in a gather or among the comparisons.
void expect(Interval allowed, double got, std::string_view what, const Spot& spot, std::size_t part) {
    if (allowed.holds(got)) return;
    throw Mismatch(fmt::format("{} at ({}) of slice {}, level {}, has {:.9g} in place {}, not {:.9g} to {:.9g}", what,
                               fmt::join(spot.at, ", "), spot.slice, spot.level, got, part, allowed.low, allowed.high));
}

/// In the order in which they are packed.
std::vector<Spot> texel_centres(const ImageDesc& desc) {
    std::vector<Spot> centres;
    for (std::uint32_t level = 0; level < desc.levels; ++level) {
        const auto [width, height, depth] = desc.level_extent(level);
        for (std::uint32_t row = 0; row < height * desc.slice_count(level); ++row) {
            const std::uint32_t plane = row / height;
            for (std::uint32_t x = 0; x < width; ++x)
                centres.push_back({{x + 0.5, row % height + 0.5, plane % depth + 0.5}, plane / depth, level});
        }
    }
    return centres;
}

/// A point of the texel that is on no line where a footprint or a face changes.
Spot beside(Spot centre, unsigned axes, Random& random) {
    for (std::size_t axis = 0; axis < axes; ++axis) centre.at[axis] += random.pick(std::array{-0.375, -0.125, 0.25});
    return centre;
}

TexelQuestion question_for(const ImageDesc& desc, const Spot& centre, const Spot& point, float reference) {
    TexelQuestion question{};
    question.layer = static_cast<int>(form_of(desc.shape).cube ? centre.slice / 6 : centre.slice);
    question.level = static_cast<int>(centre.level);
    question.reference = reference;
    const auto narrowed = [](double value) { return static_cast<float>(value); };
    std::ranges::transform(centre.at, std::begin(question.index), [](double at) { return static_cast<int>(at); });
    std::ranges::transform(position_of(desc, centre), std::begin(question.centre), narrowed);
    std::ranges::transform(position_of(desc, point), std::begin(question.point), narrowed);
    return question;
}

/// Weights have 8 bits, which costs 1/256 of the largest texel for each axis, and a little more for the arithmetic.
Interval filtered(const KnownImage& image, std::span<const Tap> taps, std::size_t channel) {
    Interval sum;
    double largest = 0;
    for (const Tap& tap : taps) {
        const Interval value = image.texels[tap.texel][channel];
        sum = {sum.low + tap.weight * value.low, sum.high + tap.weight * value.high};
        largest = std::max({largest, -value.low, value.high});
    }
    const double slack = largest * static_cast<double>(std::bit_width(taps.size())) / 256 + 0x1p-24;
    return {sum.low - slack, sum.high + slack};
}

void check_comparisons(const KnownImage& image, std::span<const Tap> taps, const Spot& point, double reference,
                       const TexelAnswer& answer) {
    double nearer = 0;
    double same = 0;
    for (const Tap& tap : taps) {
        const Interval depth = image.texels[tap.texel][0];
        if (depth.holds(reference) && depth.low != depth.high) return;
        if (depth.holds(reference)) same += tap.weight;
        if (reference < depth.low) nearer += tap.weight;
    }
    const std::array shares{nearer, same, nearer + same, 1 - nearer - same, 1 - same, 1 - nearer};
    for (std::size_t k = 0; k < shares.size(); ++k)
        expect({shares[k] - 1e-3, shares[k] + 1e-3}, answer.compared[k], "compare()", point, k);
}

void check_reads(const Bench& bench, const ImageDesc& desc, const KnownImage& known) {
    const Image image = bench.image_of(desc, known.bytes);
    const bool is_depth = find_engine_format(desc.format)->kind == EngineFormat::Kind::depth;
    const unsigned axes = form_of(desc.shape).axes;
    Random random(to_string(desc));
    const std::vector<Spot> centres = texel_centres(desc);
    std::vector<Spot> points;
    std::vector<TexelQuestion> questions;
    for (std::size_t i = 0; i < centres.size(); ++i) {
        points.push_back(beside(centres[i], axes, random));
        // Only a reference that is some texel's very depth tells < from <=.
        const Interval own = known.texels[i][0];
        const float reference = own.low == own.high && i % 2 == 0 ? static_cast<float>(own.low) : random.real(0, 1);
        questions.push_back(question_for(desc, centres[i], points[i], reference));
    }
    const auto count = static_cast<std::uint32_t>(questions.size());
    const Buffer asked = bench.buffer_of(questions);
    const Buffer answered = bench.context.create_buffer({.size = count * sizeof(TexelAnswer)});
    const Kernel kernel = bench.module.kernel(fmt::format("read_texels<{}>", static_cast<int>(desc.shape)));
    bench.run({reads(image), reads(asked), writes(answered)}, [&](ComputePass& pass) {
        pass.launch(kernel, covering({count}, {256}), image.texture(linear_clamp), image.texture(point_clamp),
                    asked.pointer(), answered.pointer(), count);
    });

    const std::vector<TexelAnswer> answers = values_in<TexelAnswer>(answered.download());
    for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t c = 0; c < 4; ++c) expect(known.texels[i][c], answers[i].fetched[c], "a fetch", centres[i], c);
    }
    for (std::size_t i = 0; i < count; ++i) {
        const std::vector<Tap> taps = footprint(desc, points[i]);
        if (taps.empty()) continue;
        for (std::size_t c = 0; c < 4; ++c)
            expect(filtered(known, taps, c), answers[i].filtered[c], "a filtered sample", points[i], c);
        if (points[i].level > 0 || axes == 3) continue;
        constexpr std::array<std::size_t, 4> gather_order{2, 3, 1, 0};
        for (std::size_t k = 0; axes == 2 && k < 4; ++k)
            expect(known.texels[taps[gather_order[k]].texel][0], answers[i].gathered[k], "a gather", points[i], k);
        if (is_depth) check_comparisons(known, taps, points[i], questions[i].reference, answers[i]);
    }
}

/// From below the packed formats' smallest value to above their largest. Few bits make many ties.
Color value_to_store(Random& random) {
    const int exponent = random.between(-36, 8);
    Color value{};
    for (float& channel : value) channel = std::ldexp(static_cast<float>(random.between(-200, 2047)), exponent);
    return value;
}

/// Stores to the last level twice, so that a kernel loads both what Vulkan left there and what a kernel did.
void check_stores_as(const Bench& bench, const ImageDesc& desc, const KnownImage& known, Format named) {
    const Image image = bench.image_of(desc, known.bytes);
    if (bench.link.in_queue && (image.desc().usage & VK_IMAGE_USAGE_STORAGE_BIT) == 0)
        throw Skip("the Vulkan device cannot store to the format, which kernels in the queue need");
    const std::uint32_t level = desc.levels - 1;
    const Extent size = desc.level_extent(level);
    const std::size_t count = std::size_t{size.width} * size.height * desc.slice_count(level);
    const std::size_t first = known.texels.size() - count;
    Random random(to_string(desc));
    std::vector<Color> values(count);
    for (Color& value : values) value = value_to_store(random);
    const Buffer given = bench.buffer_of(values);
    const Buffer loaded = bench.context.create_buffer({.size = 2 * count * sizeof(Color)});
    const Kernel kernel =
        bench.module.kernel(fmt::format("swap_texels<{}, {}>", static_cast<int>(desc.shape), static_cast<int>(named)));
    bench.run({writes(image), reads(given), writes(loaded)}, [&](ComputePass& pass) {
        for (const std::size_t offset : {std::size_t{0}, count * sizeof(Color)}) {
            pass.launch(kernel, {{size.height, desc.slice_count(level)}, {size.width}}, image.surface(level),
                        given.pointer(), loaded.pointer(offset));
        }
    });

    const std::vector<Color> loads = values_in<Color>(loaded.download());
    const std::vector<std::uint32_t> words = values_in<std::uint32_t>(image.download_bytes());
    const std::vector<Spot> centres = texel_centres(desc);
    for (std::size_t i = 0; i < centres.size(); ++i) {
        Allowed after = known.texels[i];
        if (i >= first) {
            const Color& value = values[i - first];
            const Rgb rounded = packed_rounding(desc.format, {value[0], value[1], value[2]});
            for (std::size_t c = 0; c < 4; ++c) {
                if (c < 3) after[c] = {rounded[c], rounded[c]};
                expect(known.texels[i][c], loads[i - first][c], "a surface load", centres[i], c);
                expect(after[c], loads[count + i - first][c], "a load after a store", centres[i], c);
            }
        }
        const Rgb seen = packed_value(desc.format, words[i]);
        for (std::size_t c = 0; c < 3; ++c) expect(after[c], seen[c], "what Vulkan sees after a store", centres[i], c);
    }
}

void check_stores(const Bench& bench, const ImageDesc& desc, const KnownImage& known) {
    check_stores_as(bench, desc, known, Format::any);
    const bool shares_exponent = desc.format == VK_FORMAT_E5B9G9R9_UFLOAT_PACK32;
    if (desc.shape == Shape::d2)
        check_stores_as(bench, desc, known, shares_exponent ? Format::rgb9e5_float : Format::rg11b10_float);
}

/// A frame of seeded codes, whose odd width leaves its last chroma samples half outside.
class Video {
public:
    explicit Video(int bits) : bits_(bits) {
        Random random("video");
        for (std::uint32_t& code : luma_) code = random.bits() % (1U << bits);
        for (std::uint32_t& code : chroma_) code = random.bits() % (1U << bits);
    }

    void check(const Bench& bench) const {
        const Image luma = bench.image_of(luma_desc(), stored(luma_));
        const Image chroma = bench.image_of(chroma_desc(), stored(chroma_));
        const Kernel kernel = bench.module.kernel("read_video");
        std::vector<VideoEncoding> encodings;
        for (const VideoMatrix matrix : {VideoMatrix::bt601, VideoMatrix::bt709, VideoMatrix::bt2020}) {
            for (const VideoRange range : {VideoRange::limited, VideoRange::full}) {
                for (const ChromaSiting siting : {ChromaSiting::left, ChromaSiting::center, ChromaSiting::top_left})
                    encodings.push_back({matrix, range, siting});
            }
        }
        const std::size_t each = 2 * luma_.size();
        const Buffer results = bench.context.create_buffer({.size = encodings.size() * each * sizeof(Color)});
        bench.run({reads(luma), reads(chroma), writes(results)}, [&](ComputePass& pass) {
            for (std::size_t k = 0; k < encodings.size(); ++k) {
                pass.launch(kernel, {{height}, {width}}, luma.texture(), chroma.texture(), encodings[k],
                            results.pointer(k * each * sizeof(Color)));
            }
        });
        const std::vector<Color> colors = values_in<Color>(results.download());
        for (std::size_t k = 0; k < encodings.size(); ++k)
            check_colors(encodings[k], std::span(colors).subspan(k * each, each));
    }

private:
    // Coordinates in chroma, whose sides are powers of two, are exact. So are the weights.
    static constexpr std::uint32_t width = 15;
    static constexpr std::uint32_t height = 8;

    [[nodiscard]] ImageDesc luma_desc() const {
        return {.format = bits_ == 8 ? VK_FORMAT_R8_UNORM : VK_FORMAT_R16_UNORM, .extent = {width, height}};
    }
    [[nodiscard]] ImageDesc chroma_desc() const {
        return {.format = bits_ == 8 ? VK_FORMAT_R8G8_UNORM : VK_FORMAT_R16G16_UNORM,
                .extent = {(width + 1) / 2, height / 2}};
    }

    /// Ten bits lie at the top of 16.
    [[nodiscard]] std::vector<std::byte> stored(std::span<const std::uint32_t> codes) const {
        std::vector<std::byte> bytes;
        for (const std::uint32_t code : codes) {
            if (bits_ > 8) bytes.push_back(static_cast<std::byte>(code << (16 - bits_)));
            bytes.push_back(static_cast<std::byte>(code >> (bits_ - 8)));
        }
        return bytes;
    }

    [[nodiscard]] Rgb color_at(const VideoEncoding& encoding, const Spot& spot) const {
        // Where the first chroma sample lies, in luma texels. The others follow at steps of two.
        const double first_x = encoding.siting == ChromaSiting::center ? 1 : 0.5;
        const double first_y = encoding.siting == ChromaSiting::top_left ? 0.5 : 1;
        const Spot in_chroma{{(spot.at[0] - first_x) / 2 + 0.5, (spot.at[1] - first_y) / 2 + 0.5, 0}};
        std::array<double, 3> codes{};
        for (const Tap& tap : footprint(luma_desc(), spot)) codes[0] += tap.weight * luma_[tap.texel];
        for (const Tap& tap : footprint(chroma_desc(), in_chroma)) {
            codes[1] += tap.weight * chroma_[2 * tap.texel];
            codes[2] += tap.weight * chroma_[2 * tap.texel + 1];
        }
        return video_color(encoding, bits_, codes);
    }

    void check_colors(const VideoEncoding& encoding, std::span<const Color> colors) const {
        const std::string name =
            fmt::format("with matrix {}, range {} and siting {}, a", static_cast<int>(encoding.matrix),
                        static_cast<int>(encoding.range), static_cast<int>(encoding.siting));
        const std::vector<Spot> centres = texel_centres(luma_desc());
        for (std::size_t i = 0; i < colors.size(); ++i) {
            const bool is_fetch = i % 2 == 0;
            Spot spot = centres[i / 2];
            if (!is_fetch) spot.at = {spot.at[0] + 0.25, spot.at[1] + 0.25, 0};
            const Rgb color = color_at(encoding, spot);
            // A sample's coordinates were divided by the odd width, which may move each weight by a step.
            const double slack = is_fetch ? 2e-4 : 3.0 / 256;
            const std::string what = name + (is_fetch ? " fetch" : " sample");
            for (std::size_t c = 0; c < 3; ++c)
                expect({color[c] - slack, color[c] + slack}, colors[i][c], what, spot, c);
            expect({1, 1}, colors[i][3], what, spot, 3);
        }
    }

    int bits_;
    std::array<std::uint32_t, std::size_t{width} * height> luma_{};
    std::array<std::uint32_t, std::size_t{width + 1} * height / 2> chroma_{};
};

/// One of whole blocks, which CUDA can share, and one whose every level ends within a block.
std::array<ImageDesc, 2> cases_of(const EngineFormat& format, Shape shape) {
    const bool has_modes = format.name.starts_with("bc6h") || format.name == "bc7_unorm";
    const Extent whole = has_modes && shape == Shape::d2 ? Extent{128, 128} : Extent{16, 8, 4};
    std::array cases{describe(shape, format.format, whole, 3), describe(shape, format.format, {13, 7, 3}, 2)};
    for (ImageDesc& desc : cases) desc.layers = std::min(desc.layers, 2U);
    return cases;
}

bool device_has(Context& context, ImageDesc desc) {
    desc.transport = Transport::none;
    try {
        static_cast<void>(context.create_image(desc));
        return true;
    } catch (const Error& error) {
        if (error.code() != ErrorCode::unsupported) throw;
        return false;
    }
}

class Sweep {
public:
    Sweep(Context& context, const std::vector<Link>& links, const Report& report)
        : context_(context), module_(context.load_module(formats_ptx, "formats.cu")), links_(links), report_(report) {}

    void check_format(const EngineFormat& format) const {
        std::optional<FormatOracle> oracle;
        for (const ShapeForm& form : shape_forms) {
            for (const ImageDesc& desc : cases_of(format, form.shape)) {
                // What goes wrong in making them is the verdict of a case.
                std::optional<KnownImage> known;
                const auto contents = [&]() -> const KnownImage& {
                    if (known) return *known;
                    if (!device_has(context_, desc))
                        throw Skip("the Vulkan device lacks the format, or lacks it in that shape");
                    if (!oracle) oracle.emplace(context_, format);
                    return known.emplace(oracle->image(desc));
                };
                on_each_link(std::string(format.name), to_string(desc), desc.shape,
                             [&](const Bench& bench) { check_reads(bench, desc, contents()); });
                if (format.kind != EngineFormat::Kind::packed) continue;
                on_each_link(fmt::format("{} store", format.name), to_string(desc), desc.shape,
                             [&](const Bench& bench) { check_stores(bench, desc, contents()); });
            }
        }
    }

    void check_video(const std::string& name, int bits) const {
        on_each_link(name, name, Shape::d2, [bits](const Bench& bench) { Video(bits).check(bench); });
    }

private:
    void on_each_link(const std::string& row, const std::string& name, Shape shape,
                      const FunctionRef<void(const Bench&)>& check) const {
        for (const Link& link : links_) {
            Verdict verdict{.row = fmt::format("{}, {}", row, link.name),
                            .name = fmt::format("{}, {}", name, link.name),
                            .shape = shape};
            try {
                if (link.in_queue && !context_.info().in_queue) throw Skip(context_.info().in_queue_reason);
                check({context_, module_, link});
            } catch (const Skip& skip) {
                verdict.problem = skip.what();
                verdict.skipped = true;
            } catch (const std::runtime_error& error) {
                verdict.problem = error.what();
            }
            report_(verdict);
        }
    }

    Context& context_;
    Module module_;
    const std::vector<Link>& links_;
    const Report& report_;
};

}  // namespace

void sweep_formats(Context& context, const std::vector<Link>& links, const Report& report) {
    const Sweep sweep(context, links, report);
    for (const EngineFormat& format : engine_formats()) sweep.check_format(format);
    sweep.check_video("NV12", 8);
    sweep.check_video("P010", 10);
}

}  // namespace texelink::probes
