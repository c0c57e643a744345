// What happens on the host: image files, screenshots and narrow formats.

#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>

#include "base/fail.hpp"
#include "image.hpp"
#include "parts.hpp"
#include "support/quantizer.hpp"
#include "support/spec.hpp"
#include "texelink/io/files.hpp"
#include "texelink/io/screenshot.hpp"
#include "texelink/narrow.hpp"

namespace texelink::python {
namespace {

template <class T>
using Row = nb::ndarray<T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
/// As the command line has them after an image's name.
using KeyValues = std::map<std::string, std::string, std::less<>>;

template <class T>
std::span<T> span_of(const Row<T>& row) {
    return {row.data(), row.size()};
}

/// With what was lost on the way to it, beyond rounding.
using Outcome = std::pair<HostImage, std::string>;

Spec spec_of(std::string name, KeyValues keys) {
    Spec spec("", {});
    spec.name = std::move(name);
    spec.values = std::move(keys);
    return spec;
}

Outcome read_file_image(const nb::bytes& path, KeyValues keys) {
    const Spec spec = spec_of(path_of(path), std::move(keys));
    ImageSource source;
    HostImage image = result_without_gil([&] { return spec.read(&source); });
    return {std::move(image), source.only_rounded ? "" : escape_controls(source.loss)};
}

Outcome from_npy(const Row<const std::uint8_t>& file) {
    ImageSource source;
    HostImage image = result_without_gil([&] { return decode_image(std::as_bytes(span_of(file)), {}, &source); });
    return {std::move(image), source.only_rounded ? "" : source.loss};
}

Outcome convert(const HostImage& image, KeyValues keys) {
    const ImageLayout layout = spec_of({}, std::move(keys)).layout();
    std::string loss;
    HostImage converted = result_without_gil([&] { return convert_image(image, layout, &loss); });
    return {std::move(converted), loss};
}

std::pair<nb::bytes, std::string> encode(const HostImage& image, const nb::bytes& path, KeyValues keys) {
    const Spec spec = spec_of(path_of(path), std::move(keys));
    const EncodedImage file = result_without_gil([&] { return encode_image(spec.name, image, spec.axes()); });
    return {nb::bytes(file.bytes.data(), file.bytes.size()), file.loss};
}

void write_bytes(const nb::bytes& path, const nb::bytes& contents) {
    const std::string name = path_of(path);
    const std::span<const char> bytes(contents.c_str(), contents.size());
    without_gil([&] { write_file(name, std::as_bytes(bytes)); });
}

HostImage download(const ImageHolder& holder) {
    std::optional<HostImage> image;
    holder.session->run([&] { image = holder.image->download(); });
    return std::move(image).value();
}

ImageHolder upload(const HostImage& image, std::shared_ptr<Session> session) {
    ImageHolder made{std::move(session), nullptr};
    made.session->run([&] { made.image = std::make_shared<Image>(made.session->context().create_image(image)); });
    return made;
}

/// Returns why it does not match. `allowances` replace those of ScreenshotOptions, in its order.
std::optional<std::string> check(const HostImage& picture, const nb::bytes& golden, const nb::bytes& evidence,
                                 bool update, bool is_across_rasterisers,
                                 const std::array<std::optional<double>, 5>& allowances) {
    ScreenshotOptions options{.evidence = path_of(evidence), .update = update};
    if (is_across_rasterisers) options = across_rasterisers(options);
    const std::array own{&options.tolerance, &options.outlier_share, &options.outlier_reach, &options.cluster_share,
                         &options.drift};
    for (std::size_t k = 0; k < own.size(); ++k) *own[k] = allowances[k].value_or(*own[k]);
    const std::string expected = path_of(golden);
    const ScreenshotResult result = result_without_gil([&] { return check_screenshot(picture, expected, options); });
    return result ? std::nullopt : std::optional(escape_controls(result.message));
}

void round_all(Quantizer quantizer, std::span<const float> values, std::span<float> results) {
    if (results.size() != values.size()) fail(ErrorCode::invalid_argument, "each value needs a result");
    fit_to(quantizer, values);
    const auto size = static_cast<std::size_t>(quantizer.block_size());
    for (std::size_t first = 0; first < values.size(); first += size) {
        const std::size_t end = std::min(first + size, values.size());
        float amax = 0;
        for (std::size_t i = first; i < end; ++i) amax = quantizer.widen(amax, values[i]);
        const unsigned char scale = quantizer.block_scale(amax);
        for (std::size_t i = first; i < end; ++i)
            results[i] = quantizer.apply(values[i], static_cast<unsigned>(i), scale).value;
    }
}

void create_quantizer(Quantizer* self, const std::string& format, const std::string& rounding, bool satfinite,
                      bool relu, std::optional<int> scale, const std::string& block, std::uint32_t seed) {
    new (self) Quantizer(make_quantizer({format, rounding, satfinite, relu, scale, block, seed}));
}

void bind_narrow(nb::module_& module) {
    using namespace nb::literals;
    module.def("narrow_bits", [](const std::string& name) { return narrow::info(narrow::format_named(name)).bits(); });
    module.def(
        "narrow_decode", [](const std::string& name, const Row<const std::uint8_t>& codes, const Row<float>& values) {
            without_gil(
                [&] { narrow::decode(narrow::format_named(name), std::as_bytes(span_of(codes)), span_of(values)); });
        });
    nb::class_<Quantizer>(module, "Quantizer")
        .def("__init__", create_quantizer, "format"_a, "rounding"_a, "satfinite"_a, "relu"_a, "scale"_a.none(),
             "block"_a, "seed"_a)
        .def("encode",
             [](const Quantizer& self, const Row<const float>& values, const Row<std::uint8_t>& codes) {
                 const std::span<std::byte> bytes = std::as_writable_bytes(span_of(codes));
                 without_gil([&] { narrow::encode(self.format, span_of(values), bytes, self.mode); });
             })
        .def("round", [](const Quantizer& self, const Row<const float>& values, const Row<float>& results) {
            without_gil([&] { round_all(self, span_of(values), span_of(results)); });
        });
}

}  // namespace

void bind_host(nb::module_& module) {
    nb::class_<HostImage>(module, "HostImage")
        .def_static("read", read_file_image)
        .def_static("from_npy", from_npy)
        .def_static("download", download)
        .def_prop_ro("format", [](const HostImage& self) { return std::string(format_info(self.desc().format).name); })
        .def_prop_ro("is_flat",
                     [](const HostImage& self) { return self.desc().shape == Shape::d2 && self.desc().levels == 1; })
        .def("convert", convert)
        .def("encode", encode)
        .def("upload", upload);
    module.def("write_file", write_bytes);
    module.def("check_screenshot", check);
    bind_narrow(module);
}

}  // namespace texelink::python
