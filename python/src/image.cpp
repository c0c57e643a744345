#include "image.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "exchange.hpp"
#include "support/spec.hpp"
#include "support/text.hpp"

namespace texelink::python {
namespace {

using namespace nb::literals;
using Need = Exchange::Need;

/// The keys as the command line would have them.
Spec spec_of(const nb::dict& keys) {
    Spec spec("", {});
    for (const auto [key, value] : keys) spec.values[nb::cast<std::string>(key)] = nb::cast<std::string>(value);
    return spec;
}

TensorLayout layout_named(const std::string& name) {
    return static_cast<TensorLayout>(index_of(name, {"hwc", "chw", "nhw"}, "layout"));
}

void create_conversion(TensorConversion* self, const std::string& layout, const std::string& channels, float scale,
                       const std::vector<float>& mean, const std::vector<float>& deviation, bool linear,
                       const std::string& filter, std::uint32_t level, std::uint32_t first_slice) {
    TensorConversion how{.layout = layout_named(layout),
                         .channels = channels,
                         .scale = scale,
                         .linear = linear,
                         .filter = static_cast<Filter>(index_of(filter, {"linear", "point"}, "filter")),
                         .level = level,
                         .first_slice = first_slice};
    std::copy_n(mean.begin(), std::min(mean.size(), how.mean.size()), how.mean.begin());
    std::copy_n(deviation.begin(), std::min(deviation.size(), how.deviation.size()), how.deviation.begin());
    new (self) TensorConversion(std::move(how));
}

/// The keys say what they do on the command line, where a tensor's batch may be depth slices or a cube's faces.
ImageDesc desc_for(const ImageLayout& keys, const Array* like, TensorLayout layout) {
    ImageDesc base = like != nullptr ? image_for(like->desc, layout) : ImageDesc{};
    const std::uint32_t batch = base.layers;
    ImageDesc desc = keys.applied_to(base);
    if (like == nullptr) return desc;
    constexpr std::uint32_t faces = 6;
    const bool is_cube = desc.shape == Shape::cube || desc.shape == Shape::cube_array;
    if (desc.shape == Shape::d3 && desc.extent.depth == 1) desc.extent.depth = batch;
    if (!keys.layers && desc.shape == Shape::d3) desc.layers = 1;
    if (!keys.layers && is_cube) desc.layers = std::max(batch / faces, 1U);
    if (desc.slice_count() != batch) {
        fail(ErrorCode::invalid_argument, "the tensor holds {} picture{}, and a {} image needs {}", batch,
             batch == 1 ? "" : "s", to_string(desc), desc.slice_count());
    }
    return desc;
}

ImageHolder create_image(std::shared_ptr<Session> session, const nb::dict& keys, const Array* like,
                         const std::string& layout, const std::string& name) {
    ImageDesc desc = desc_for(spec_of(keys).layout(), like, layout_named(layout));
    desc.name = name;
    ImageHolder made{std::move(session), nullptr};
    made.session->run([&] { made.image = std::make_shared<Image>(made.session->context().create_image(desc)); });
    return made;
}

nb::dict describe(const ImageHolder& self) {
    const ImageDesc& desc = self.image->desc();
    nb::dict all;
    all["format"] = std::string(format_info(desc.format).name);
    all["shape"] = std::string(to_string(desc.shape));
    all["extent"] = nb::make_tuple(desc.extent.width, desc.extent.height, desc.extent.depth);
    all["layers"] = desc.layers;
    all["levels"] = desc.levels;
    all["name"] = desc.name;
    return all;
}

nb::tuple tensor_shape(const ImageHolder& self, const std::string& layout, std::uint32_t level) {
    const TensorDesc desc = tensor_for(self.image->desc(), layout_named(layout), level);
    return nb::make_tuple(desc.shape, std::string(name_of(desc.type)));
}

void read_image(const ImageHolder& self, const Array& out, const TensorConversion& how) {
    self.session->run([&] {
        Exchange exchange(*self.session);
        const Tensor& tensor = exchange.strided(out, Need::overwrites, "out");
        exchange.add(reads(*self.image));
        exchange.compute([&](ComputePass& pass) { to_tensor(pass, *self.image, tensor, how); });
    });
}

void write_image(const ImageHolder& self, const Array& source, const TensorConversion& how) {
    self.session->run([&] {
        Exchange exchange(*self.session);
        const Tensor& tensor = exchange.strided(source, Need::reads, "the source");
        exchange.add(writes(*self.image));
        exchange.compute([&](ComputePass& pass) { to_image(pass, tensor, *self.image, how); });
    });
}

TextureHolder image_texture(const ImageHolder& self, const nb::dict& keys) {
    const Sampler sampler = spec_of(keys).sampler();
    std::optional<Texture> texture;
    self.session->run([&] { texture = self.image->texture(sampler); });
    return {self.session, self.image, {}, texture.value()};
}

SurfaceHolder image_surface(const ImageHolder& self, std::uint32_t level) {
    std::optional<Surface> surface;
    self.session->run([&] { surface = self.image->surface(level); });
    return {self.session, self.image, level, surface.value()};
}

BufferHolder create_buffer(std::shared_ptr<Session> session, std::vector<std::size_t> shape, const std::string& type,
                           const std::string& name) {
    const TensorDesc desc{data_type_named(type), std::move(shape)};
    BufferHolder made{std::move(session), {}};
    made.session->run([&] { made.tensor = Tensor::create(made.session->context(), desc, name); });
    return made;
}

TextureHolder buffer_texture(const BufferHolder& self, const std::string& format, const nb::dict& keys) {
    const bool read_element = spec_of(keys).sampler().read_element;
    std::optional<Texture> texture;
    self.session->run([&] { texture = self.tensor.buffer()->texture(format_info(format).format, read_element); });
    return {self.session, nullptr, self.tensor, texture.value()};
}

/// What a lent array stands on. Its memory stays valid for as long as a borrower keeps it.
struct Lent {
    Tensor tensor;
    Borrowers borrowers{};
};

Array begin_loan(const BufferHolder& self) {
    Session& session = *self.session;
    const Buffer& buffer = *self.tensor.buffer();
    if (!session.loans().try_emplace(&buffer, session.context(), buffer, "lend()").second)
        fail(ErrorCode::invalid_argument, "the buffer is lent; until that block ends, use the tensor that it gave");
    const auto lent = std::make_shared<Lent>(self.tensor);
    return {.data = static_cast<std::byte*>(self.tensor.address()),
            .device = session.device(),
            .desc = self.tensor.desc(),
            .owner = lent,
            .borrowers = session.device() != host ? &lent->borrowers : nullptr};
}

void end_loan(const BufferHolder& self, const Array& lent) {
    const auto loan = self.session->loans().extract(self.tensor.buffer());
    if (!loan) fail(ErrorCode::invalid_argument, "the buffer is not lent");
    follow_others(*self.session, lent);
    loan.mapped().end();
}

/// One turn, so that no other thread finds the buffer lent.
void copy_buffer(const BufferHolder& self, const Array& other, bool into_buffer) {
    Session& session = *self.session;
    session.run([&] {
        if (!into_buffer) require_writable(other, "out");
        const Array lent = begin_loan(self);
        try {
            copy(session, into_buffer ? other : lent, into_buffer ? lent : other);
        } catch (...) {
            session.loans().erase(self.tensor.buffer());
            throw;
        }
        end_loan(self, lent);
    });
}

}  // namespace

void bind_images(nb::module_& module) {
    nb::class_<TensorConversion>(module, "Conversion")
        .def("__init__", create_conversion, "layout"_a, "channels"_a, "scale"_a, "mean"_a, "deviation"_a, "linear"_a,
             "filter"_a, "level"_a, "first_slice"_a);
    nb::class_<TextureHolder>(module, "Texture", "An image with a sampler, for a kernel to read from.")
        .attr("__module__") = "texelink";
    nb::class_<SurfaceHolder>(module, "Surface", "One level of an image, for a kernel to load from and store to.")
        .attr("__module__") = "texelink";

    nb::class_<ImageHolder>(module, "Image")
        .def("describe", describe)
        .def("tensor_shape", tensor_shape)
        .def("read", read_image)
        .def("write", write_image)
        .def("texture", image_texture)
        .def("surface", image_surface);
    module.def("create_image", create_image, "session"_a, "keys"_a, "like"_a.none(), "layout"_a, "name"_a);
    module.def("formats", [] { return names_of(formats()); });

    nb::class_<BufferHolder>(module, "Buffer")
        .def("texture", buffer_texture)
        .def("copy", copy_buffer)
        .def("begin_loan",
             [](const BufferHolder& self) {
                 Array lent;
                 self.session->run([&] { lent = begin_loan(self); });
                 return lent;
             })
        .def("end_loan",
             [](const BufferHolder& self, const Array& lent) { self.session->run([&] { end_loan(self, lent); }); });
    module.def("create_buffer", create_buffer);
}

}  // namespace texelink::python
