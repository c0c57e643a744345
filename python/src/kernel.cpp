#include "kernel.hpp"

#include <algorithm>
#include <cstring>
#include <variant>

#include "base/fail.hpp"
#include "exchange.hpp"
#include "image.hpp"
#include "parameter.hpp"
#include "parts.hpp"
#include "texelink/compiler.hpp"
#include "texelink/explain.hpp"
#include "texelink/io/files.hpp"

namespace texelink::python {
namespace {

using namespace nb::literals;

struct ModuleHolder {
    std::shared_ptr<Session> session;
    Module module;
};

struct KernelHolder {
    std::shared_ptr<Session> session;
    Kernel kernel;
    std::vector<Parameter> parameters{};
};

/// A grid or a block, and how many numbers it was given as.
struct Counts {
    Dim3 along;
    std::size_t axes;
};

std::optional<Counts> counts_of(nb::handle given, std::string_view what) {
    if (given.is_none()) return std::nullopt;
    const bool is_several = PyTuple_Check(given.ptr()) || PyList_Check(given.ptr());
    const std::size_t axes = is_several ? nb::len(given) : 1;
    if (axes == 0 || axes > 3) fail(ErrorCode::invalid_argument, "{} takes one to three numbers, not {}", what, axes);
    std::array<std::uint32_t, 3> counts{1, 1, 1};
    for (std::size_t axis = 0; axis < axes; ++axis) {
        const nb::object item = is_several ? nb::object(given[axis]) : nb::borrow(given);
        const nb::object whole = nb::steal(PyNumber_Index(item.ptr()));
        if (!whole) {
            PyErr_Clear();
            throw nb::type_error(fmt::format("{} takes an integer, or a tuple of integers", what).c_str());
        }
        if (!nb::try_cast(whole, counts[axis]) || counts[axis] == 0)
            fail(ErrorCode::invalid_argument, "{} cannot be {} along any axis", what, nb::str(whole).c_str());
    }
    return Counts{{counts[0], counts[1], counts[2]}, axes};
}

template <class Holder>
const Holder* holder_in(nb::handle value) {
    return nb::isinstance<Holder>(value) ? nb::inst_ptr<Holder>(value) : nullptr;
}

template <class Number>
void read_as(BufferRead& read) {
    if (read.offset % sizeof(Number) != 0 || read.bytes.size() % sizeof(Number) != 0) return;
    std::vector<Number> numbers(read.bytes.size() / sizeof(Number));
    std::memcpy(numbers.data(), read.bytes.data(), read.bytes.size());
    read.values.assign(numbers.begin(), numbers.end());
}

/// One launch. It takes what it needs from Python first, so that it can run without the GIL.
class Launch {
public:
    /// `adapt` is called for an argument that needs Python's help, and gives an Array, a Buffer or an Image.
    Launch(const KernelHolder& kernel, const nb::tuple& arguments, nb::handle adapt, nb::handle grid, nb::handle block,
           std::uint32_t shared_bytes)
        : kernel_(kernel), session_(*kernel.session) {
        require_count(arguments.size());
        values_.reserve(arguments.size());
        for (std::size_t i = 0; i < arguments.size(); ++i)
            values_.push_back(convert(kernel.parameters[i], PyTuple_GET_ITEM(arguments.ptr(), i), adapt));
        config_ = configure(counts_of(grid, "grid"), counts_of(block, "block"));
        config_.shared_bytes = shared_bytes;
    }

    /// `capture` may be null.
    void run(Capture* capture) {
        session_.run([&] {
            Exchange exchange(session_);
            std::vector<std::optional<DevicePointer>> pointers(values_.size());
            for (std::size_t i = 0; i < values_.size(); ++i) pointers[i] = list(exchange, i);
            exchange.compute([&](ComputePass& pass) {
                std::vector<Argument> arguments;
                arguments.reserve(values_.size());
                for (std::size_t i = 0; i < values_.size(); ++i) arguments.push_back(argument(pass, i, pointers[i]));
                if (capture != nullptr) pass.capture_next(*capture);
                pass.launch_list(kernel_.kernel, config_, arguments);
            });
        });
    }

    [[nodiscard]] const SurfaceHolder* first_surface() const {
        const auto found = std::ranges::find_if(
            values_, [](const Value& value) { return std::holds_alternative<const SurfaceHolder*>(value); });
        return found == values_.end() ? nullptr : std::get<const SurfaceHolder*>(*found);
    }

    /// A compiler loads as integers the floats that it only moves, and the tensor tells what they are.
    void retype(ImageAccess& access) const {
        for (std::size_t i = 0; access.read && i < values_.size(); ++i) {
            const auto* array = std::get_if<Array>(&values_[i]);
            if (array == nullptr || access.image_name.find(kernel_.parameters[i].subject()) == std::string::npos)
                continue;
            if (array->desc.type == DataType::f32) read_as<float>(*access.read);
            if (array->desc.type == DataType::f64) read_as<double>(*access.read);
            if (array->desc.type == DataType::i32) read_as<std::int32_t>(*access.read);
        }
    }

private:
    /// A part of `bytes_`.
    struct Bytes {
        std::size_t offset;
        std::size_t size;
    };
    /// An image stands for the surfaces of all its levels.
    using Value = std::variant<Bytes, const TextureHolder*, const SurfaceHolder*, Array, BufferHolder, ImageHolder>;

    void require_count(std::size_t given) const {
        const std::vector<Parameter>& parameters = kernel_.parameters;
        if (given == parameters.size()) return;
        const std::string message =
            fmt::format("{} takes {} argument{} ({}), but got {}", kernel_.kernel.name(), parameters.size(),
                        parameters.size() == 1 ? "" : "s",
                        join(parameters, [](const Parameter& parameter) { return parameter.type(); }), given);
        throw nb::type_error(escape_controls(message).c_str());
    }

    Value convert(const Parameter& parameter, nb::handle value, nb::handle adapt) {
        const bool is_number = PyFloat_Check(value.ptr()) || PyLong_Check(value.ptr());
        if (!is_number) {
            if (const auto* texture = holder_in<TextureHolder>(value)) return texture;
            if (const auto* surface = holder_in<SurfaceHolder>(value)) return surface;
        }
        const std::size_t offset = bytes_.size();
        if (parameter.may_be_pointer() && value.is_none()) {
            bytes_.resize(offset + sizeof(void*));
        } else if (parameter.is_pointer() || (parameter.may_be_pointer() && !is_number && !is_scalar(value))) {
            return convert_address(parameter, value, adapt);
        } else {
            parameter.append(value, bytes_);
        }
        return Bytes{offset, bytes_.size() - offset};
    }

    /// For a parameter of eight bytes whose type is not known: all but arrays are passed by value.
    static bool is_scalar(nb::handle value) {
        const bool is_array = nb::hasattr(value, "__dlpack__") || nb::hasattr(value, "__cuda_array_interface__");
        return !is_array && (PyObject_CheckBuffer(value.ptr()) != 0 || PySequence_Check(value.ptr()) != 0);
    }

    static Value convert_address(const Parameter& parameter, nb::handle value, nb::handle adapt) {
        std::optional<Array> array = import_quickly(value);
        if (!array) {
            const nb::object adapted = adapt(value);
            if (const auto* buffer = holder_in<BufferHolder>(adapted)) {
                parameter.require_pointee(buffer->tensor.desc().type);
                return *buffer;
            }
            if (const auto* image = holder_in<ImageHolder>(adapted)) {
                if (!parameter.takes_surfaces()) parameter.refuse(value, "give it the image's tensor()");
                return *image;
            }
            if (adapted.is_none()) parameter.refuse(value, "give it a tensor, a buffer or None");
            array = nb::cast<const Array&>(adapted);
        }
        parameter.require_pointee(array->desc.type);
        return std::move(*array);
    }

    /// The defaults are the command line's.
    [[nodiscard]] LaunchConfig configure(std::optional<Counts> grid, std::optional<Counts> block) const {
        constexpr Dim3 row{256};
        constexpr Dim3 tile{16, 16};
        if (grid && block) return {grid->along, block->along};
        if (grid) return {grid->along, grid->axes == 1 ? row : tile};
        const auto cover = [&](const Image& image, std::uint32_t level) {
            const Dim3 usual = image.desc().shape == Shape::d1 ? row : tile;
            return covering(image, block ? block->along : usual, level);
        };
        for (const Value& value : values_) {
            if (const auto* surface = std::get_if<const SurfaceHolder*>(&value))
                return cover(*(*surface)->image, (*surface)->level);
            if (const auto* levels = std::get_if<ImageHolder>(&value)) return cover(*levels->image, 0);
        }
        throw nb::type_error(
            fmt::format("{} is given no surface to cover, so it needs grid=, in blocks", kernel_.kernel.name())
                .c_str());
    }

    /// Lists what an argument uses, and gives its address if it is memory.
    std::optional<DevicePointer> list(Exchange& exchange, std::size_t index) const {
        const Parameter& parameter = kernel_.parameters[index];
        const Value& value = values_[index];
        if (const auto* array = std::get_if<Array>(&value)) {
            const auto need = parameter.may_write() ? Exchange::Need::writes : Exchange::Need::reads;
            return exchange.packed(*array, need, parameter.subject(), parameter.alignment()).pointer();
        }
        if (const auto* buffer = std::get_if<BufferHolder>(&value)) {
            require_own(*buffer->session, parameter);
            exchange.add(parameter.may_write() ? writes(buffer->tensor) : reads(buffer->tensor));
            return buffer->tensor.pointer();
        }
        if (const auto* texture = std::get_if<const TextureHolder*>(&value)) {
            require_own(*(*texture)->session, parameter);
            exchange.add((*texture)->image ? reads(*(*texture)->image) : reads((*texture)->tensor));
        } else if (const auto* surface = std::get_if<const SurfaceHolder*>(&value)) {
            require_own(*(*surface)->session, parameter);
            exchange.add(writes(*(*surface)->image));
        } else if (const auto* levels = std::get_if<ImageHolder>(&value)) {
            require_own(*levels->session, parameter);
            exchange.add(writes(*levels->image));
        }
        return std::nullopt;
    }

    void require_own(const Session& owner, const Parameter& parameter) const {
        if (&owner != &session_)
            fail(ErrorCode::invalid_argument, "{} belongs to another context", parameter.subject());
    }

    Argument argument(ComputePass& pass, std::size_t index, std::optional<DevicePointer>& pointer) const {
        const Value& value = values_[index];
        if (const auto* levels = std::get_if<ImageHolder>(&value)) pointer = pass.surfaces(*levels->image);
        if (pointer) return *pointer;
        if (const auto* texture = std::get_if<const TextureHolder*>(&value)) return (*texture)->texture;
        if (const auto* surface = std::get_if<const SurfaceHolder*>(&value)) return (*surface)->surface;
        const auto [offset, size] = std::get<Bytes>(value);
        return Argument::from_bytes(std::span(bytes_).subspan(offset, size));
    }

    const KernelHolder& kernel_;
    Session& session_;
    std::vector<Value> values_;
    std::vector<std::byte> bytes_;
    LaunchConfig config_;
};

nb::tuple tuple_of(Dim3 index) { return nb::make_tuple(index.x, index.y, index.z); }
nb::tuple tuple_of(const Texel& texel) { return nb::make_tuple(texel[0], texel[1], texel[2], texel[3]); }

nb::dict describe(const ImageAccess& access) {
    constexpr std::array kinds{"sample", "fetch", "gather", "load", "store", "read"};
    nb::list taps;
    for (const Tap& tap : access.taps) {
        nb::object place = nb::none();
        if (tap.texel) place = nb::make_tuple(tap.texel->x, tap.texel->y, tap.texel->slice, tap.texel->level);
        taps.append(nb::make_tuple(place, tap.weight, tuple_of(tap.value)));
    }
    nb::dict all;
    all["kind"] = kinds.at(static_cast<std::size_t>(access.kind));
    all["source"] = escape_controls(access.source);
    all["resource"] = escape_controls(access.image_name);
    all["coordinates"] = access.coordinates;
    all["taps"] = taps;
    all["value"] = access.read ? nb::cast(access.read->values) : tuple_of(access.value);
    return all;
}

/// The place of a surface's image in a capture.
std::size_t image_with(const Capture& capture, const SurfaceHolder& surface) {
    const auto has_it = [&](const Capture::ImageEntry& image) {
        return std::ranges::count(image.surfaces, surface.surface.handle(), &Capture::SurfaceEntry::handle) > 0;
    };
    const auto found = std::ranges::find_if(capture.images, has_it);
    if (found == capture.images.end()) fail(ErrorCode::invalid_argument, "that surface is not among the arguments");
    return static_cast<std::size_t>(found - capture.images.begin());
}

nb::object explain_texel(const KernelHolder& self, const nb::tuple& arguments, nb::handle adapt, nb::handle grid,
                         nb::handle block, std::uint32_t shared_bytes, const SurfaceHolder* surface, std::uint32_t x,
                         std::uint32_t y, std::uint32_t slice) {
    Launch launch(self, arguments, adapt, grid, block, shared_bytes);
    if (surface == nullptr) surface = launch.first_surface();
    if (surface == nullptr) throw nb::type_error("a pixel is explained in a surface, and the kernel is given none");
    const ImageDesc& desc = surface->image->desc();
    const Extent extent = desc.level_extent(surface->level);
    if (x >= extent.width || y >= extent.height || slice >= desc.slice_count(surface->level)) {
        fail(ErrorCode::invalid_argument, "pixel ({}, {}, {}) is outside the surface, which is {}x{}x{}", x, y, slice,
             extent.width, extent.height, desc.slice_count(surface->level));
    }
    Capture capture;
    launch.run(&capture);
    std::optional<Explanation> found;
    without_gil([&] { found = explain(capture, image_with(capture, *surface), {x, y, slice, surface->level}); });
    if (!found) return nb::none();
    nb::list accesses;
    for (ImageAccess& access : found->accesses) {
        launch.retype(access);
        accesses.append(describe(access));
    }
    return nb::make_tuple(escape_controls(to_string(*found)), tuple_of(found->block), tuple_of(found->thread),
                          tuple_of(found->result), accesses);
}

/// With no `source`, it is read from `path`. Paths are the file system's bytes.
ModuleHolder compile(std::shared_ptr<Session> session, std::optional<std::string> source, const nb::bytes& path,
                     bool is_ptx, const std::vector<nb::bytes>& include_dirs, std::vector<std::string> defines,
                     std::vector<std::string> flags, std::vector<std::string> instances) {
    const std::string name = path_of(path);
    CompileOptions options{.defines = std::move(defines), .flags = std::move(flags), .instances = std::move(instances)};
    for (const nb::bytes& folder : include_dirs) options.include_dirs.emplace_back(path_of(folder));
    std::string ptx;
    without_gil([&] {
        const std::string text = source ? *source : read_text_file(name);
        ptx = is_ptx ? text : compile_cuda(text, name, options);
    });
    ModuleHolder made{std::move(session), {}};
    made.session->run([&] {
        // Loading waits for a GPU's work, where Ctrl-C could not reach.
        wait_for_own_work(*made.session, made.session->device());
        made.module = made.session->context().load_module(ptx, name);
    });
    return made;
}

KernelHolder find_kernel(const ModuleHolder& self, const std::string& name) {
    KernelHolder found{self.session, {}};
    self.session->run([&] {
        found.kernel = self.module.kernel(name);
        for (std::size_t i = 0; i < found.kernel.parameter_count(); ++i) found.parameters.emplace_back(found.kernel, i);
    });
    return found;
}

void set_variable(const ModuleHolder& self, const std::string& name, const Array& value) {
    const NumberType::Kind kind = data_type_info(value.desc.type).kind;
    const auto numbers = kind == NumberType::Kind::floating ? Argument::Kind::floating : Argument::Kind::integer;
    const std::size_t number_size = data_type_info(value.desc.type).size;
    self.session->run([&] {
        const Array packed = allocate(*self.session, value.desc, host);
        copy(*self.session, value, packed);
        const Argument bytes = Argument::from_bytes({packed.data, packed.desc.packed_size()},
                                                    number_size == 1 ? Argument::Kind::bytes : numbers, number_size);
        self.session->context().compute({}, [&](ComputePass& pass) { pass.set(self.module, name, bytes); });
    });
}

}  // namespace

void bind_kernels(nb::module_& module) {
    nb::class_<ModuleHolder>(module, "Module")
        .def("kernel", find_kernel)
        .def("kernel_names", [](const ModuleHolder& self) { return self.module.kernel_names(); })
        .def("set", set_variable);
    module.def("compile", compile, "session"_a, "source"_a.none(), "path"_a, "is_ptx"_a, "include_dirs"_a, "defines"_a,
               "flags"_a, "instances"_a);

    nb::class_<KernelHolder>(module, "Kernel")
        .def_prop_ro("name", [](const KernelHolder& self) { return self.kernel.name(); })
        .def("parameters",
             [](const KernelHolder& self) {
                 nb::list types;
                 for (const Parameter& parameter : self.parameters) types.append(parameter.type());
                 return types;
             })
        .def(
            "launch",
            [](const KernelHolder& self, const nb::tuple& arguments, nb::handle adapt, nb::handle grid,
               nb::handle block,
               std::uint32_t shared_bytes) { Launch(self, arguments, adapt, grid, block, shared_bytes).run(nullptr); },
            "arguments"_a, "adapt"_a, "grid"_a.none(), "block"_a.none(), "shared"_a)
        .def("explain", explain_texel, "arguments"_a, "adapt"_a, "grid"_a.none(), "block"_a.none(), "shared"_a,
             "surface"_a.none(), "x"_a, "y"_a, "slice"_a);
}

}  // namespace texelink::python
