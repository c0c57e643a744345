#include "array.hpp"

#include <dlpack/dlpack.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/fail.hpp"
#include "exchange.hpp"

namespace texelink::python {
namespace {

using namespace nb::literals;

struct NamedType {
    DataType type;
    std::string_view name;
    DLDataTypeCode code;
};

// DLPack has no code for ue5m3, so that leaves as its bytes.
constexpr auto named_types = std::to_array<NamedType>({
    {DataType::f32, "float32", kDLFloat},
    {DataType::f16, "float16", kDLFloat},
    {DataType::bf16, "bfloat16", kDLBfloat},
    {DataType::f64, "float64", kDLFloat},
    {DataType::u8, "uint8", kDLUInt},
    {DataType::i8, "int8", kDLInt},
    {DataType::u16, "uint16", kDLUInt},
    {DataType::i16, "int16", kDLInt},
    {DataType::u32, "uint32", kDLUInt},
    {DataType::i32, "int32", kDLInt},
    {DataType::u64, "uint64", kDLUInt},
    {DataType::i64, "int64", kDLInt},
    {DataType::boolean, "bool", kDLBool},
    {DataType::e5m2, "float8_e5m2", kDLFloat8_e5m2},
    {DataType::e4m3, "float8_e4m3fn", kDLFloat8_e4m3fn},
    {DataType::ue8m0, "float8_e8m0fnu", kDLFloat8_e8m0fnu},
    {DataType::ue5m3, "float8_ue5m3", kDLUInt},
});

const NamedType& entry_of(DataType type) { return *std::ranges::find(named_types, type, &NamedType::type); }

DLDataType dlpack_type(DataType type) {
    const auto bits = static_cast<std::uint8_t>(8 * data_type_info(type).size);
    return {static_cast<std::uint8_t>(entry_of(type).code), bits, 1};
}

[[noreturn]] void refuse_type(std::string_view given) {
    const std::string message = fmt::format("texelink has no tensors of {}; it has {}", escape_controls(given),
                                            join(named_types, [](const NamedType& entry) { return entry.name; }));
    throw nb::type_error(message.c_str());
}

DataType type_of(DLDataType given) {
    for (const NamedType& entry : named_types) {
        if (entry.code == given.code && 8 * data_type_info(entry.type).size == given.bits && given.lanes == 1)
            return entry.type;
    }
    if (given.code == kDLComplex) refuse_type("complex numbers, so view them as pairs of floats");
    refuse_type(fmt::format("DLPack's type {} with {} bits", given.code, given.bits * given.lanes));
}

int device_of(DLDevice device) {
    if (device.device_type == kDLCPU || device.device_type == kDLCUDAHost) return host;
    if (device.device_type == kDLCUDA || device.device_type == kDLCUDAManaged) return device.device_id;
    fail(ErrorCode::invalid_argument, "the tensor is on a device of DLPack's type {}; move it to the host or to CUDA",
         static_cast<int>(device.device_type));
}

/// 0 is how most libraries spell the default stream.
CUstream stream_numbered(std::uintptr_t number) {
    return number == 0 ? CU_STREAM_LEGACY : std::bit_cast<CUstream>(number);
}

Array array_of(const DLTensor& tensor, std::shared_ptr<const void> owner) {
    Array array{.device = device_of(tensor.device), .desc = {.type = type_of(tensor.dtype)}, .owner = std::move(owner)};
    array.desc.shape.assign(tensor.shape, tensor.shape + tensor.ndim);
    if (tensor.strides != nullptr) array.desc.strides.assign(tensor.strides, tensor.strides + tensor.ndim);
    if (array.desc.element_count() == 0) return array;
    if (tensor.data == nullptr) fail(ErrorCode::invalid_argument, "the tensor has a shape, but no memory of its own");
    array.data = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
    return array;
}

template <class Managed>
std::shared_ptr<const void> adopt_managed(Managed* managed) {
    return adopt(managed, [](void* gone) {
        auto* const own = static_cast<Managed*>(gone);
        if (own->deleter != nullptr) own->deleter(own);
    });
}

Array array_of(DLManagedTensorVersioned* managed) {
    std::shared_ptr<const void> owner = adopt_managed(managed);
    if (managed->version.major != DLPACK_MAJOR_VERSION) {
        fail(ErrorCode::invalid_argument, "the tensor is of DLPack {}, and texelink reads version {}",
             managed->version.major, DLPACK_MAJOR_VERSION);
    }
    Array array = array_of(managed->dl_tensor, std::move(owner));
    if ((managed->flags & DLPACK_FLAG_BITMASK_IS_COPIED) != 0) array.write_obstacle = "gives only a copy of itself";
    if ((managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0) array.write_obstacle = "is read-only";
    return array;
}

template <class Managed>
constexpr bool is_versioned = std::is_same_v<Managed, DLManagedTensorVersioned>;
template <class Managed>
constexpr const char* capsule_name = is_versioned<Managed> ? "dltensor_versioned" : "dltensor";

/// Null unless it is a fresh capsule of that kind.
template <class Managed>
Managed* consume(nb::handle capsule) {
    if (PyCapsule_IsValid(capsule.ptr(), capsule_name<Managed>) == 0) return nullptr;
    auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), capsule_name<Managed>));
    PyCapsule_SetName(capsule.ptr(), is_versioned<Managed> ? "used_dltensor_versioned" : "used_dltensor");
    return managed;
}

Array from_capsule(nb::handle capsule) {
    if (auto* managed = consume<DLManagedTensorVersioned>(capsule)) return array_of(managed);
    if (auto* managed = consume<DLManagedTensor>(capsule)) return array_of(managed->dl_tensor, adopt_managed(managed));
    fail(ErrorCode::invalid_argument, "that is not a DLPack capsule, or it has been used already");
}

/// `strides` count elements.
Array from_address(Session& session, nb::handle owner, std::uintptr_t address, bool on_gpu, const std::string& type,
                   std::vector<std::size_t> shape, std::vector<std::ptrdiff_t> strides) {
    Array array{.data = std::bit_cast<std::byte*>(address),
                .desc = {data_type_named(type), std::move(shape), std::move(strides)},
                .owner = adopt(owner.inc_ref().ptr(), [](void* gone) { Py_DECREF(gone); })};
    if (on_gpu && array.desc.element_count() > 0)
        session.run([&] { array.device = session.gpu(std::max(session.device(), 0)).ordinal_at(array.data); });
    return array;
}

/// What a capsule stands on. Its deleter needs no GIL, since the memory is ours.
template <class Managed>
struct Exported {
    Managed managed{};
    std::shared_ptr<const void> owner;
    std::vector<std::int64_t> shape;
    std::vector<std::int64_t> strides;
};

template <class Managed>
nb::object to_capsule(const Array& array, bool is_copy) {
    auto exported = std::make_unique<Exported<Managed>>();
    exported->owner = array.owner;
    for (std::size_t axis = 0; axis < array.desc.shape.size(); ++axis) {
        exported->shape.push_back(static_cast<std::int64_t>(array.desc.shape[axis]));
        exported->strides.push_back(array.desc.stride(axis));
    }
    Managed& managed = exported->managed;
    managed.dl_tensor = {.data = array.data,
                         .device = array.device == host ? DLDevice{kDLCPU, 0} : DLDevice{kDLCUDA, array.device},
                         .ndim = static_cast<std::int32_t>(exported->shape.size()),
                         .dtype = dlpack_type(array.desc.type),
                         .shape = exported->shape.data(),
                         .strides = exported->strides.data(),
                         .byte_offset = 0};
    managed.manager_ctx = exported.get();
    managed.deleter = [](Managed* gone) {
        std::unique_ptr<Exported<Managed>>(static_cast<Exported<Managed>*>(gone->manager_ctx)).reset();
    };
    if constexpr (is_versioned<Managed>) {
        managed.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
        managed.flags = is_copy ? DLPACK_FLAG_BITMASK_IS_COPIED : 0;
    }
    const auto drop_if_unused = [](PyObject* capsule) {
        if (auto* unused = consume<Managed>(capsule)) unused->deleter(unused);
    };
    nb::object capsule = nb::steal(PyCapsule_New(&managed, capsule_name<Managed>, drop_if_unused));
    if (!capsule) throw nb::python_error();
    std::ignore = exported.release();
    return capsule;
}

/// The objects that import_quickly() needs at each call. They are never freed.
struct Words {
    nb::handle exchange_api = PyUnicode_InternFromString("__dlpack_c_exchange_api__");
    nb::handle requires_grad = PyUnicode_InternFromString("requires_grad");
    nb::handle is_neg = PyUnicode_InternFromString("is_neg");
    nb::handle dlpack = PyUnicode_InternFromString("__dlpack__");
    nb::handle max_version = nb::make_tuple("max_version").release();
    nb::handle version = nb::make_tuple(DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION).release();
};

const Words& words() {
    static const Words all;
    return all;
}

std::optional<Array> import_numpy(nb::handle object) {
    const std::array arguments{object.ptr(), words().version.ptr()};
    const nb::object capsule =
        nb::steal(PyObject_VectorcallMethod(words().dlpack.ptr(), arguments.data(), 1, words().max_version.ptr()));
    if (capsule) return from_capsule(capsule);
    PyErr_Clear();
    return std::nullopt;
}

/// What PyTorch knows of a tensor, and DLPack cannot say.
bool has_hidden_state(nb::handle object) {
    if (nb::getattr(object, words().requires_grad, Py_False).is(Py_True)) return true;
    const nb::object is_negated = nb::getattr(object, words().is_neg, nb::none());
    return !is_negated.is_none() && is_negated().is(Py_True);
}

std::optional<Array> import_by_table(nb::handle object) {
    constexpr const char* table_name = "dlpack_exchange_api";
    const nb::object capsule = nb::getattr(object.type(), words().exchange_api, nb::none());
    if (PyCapsule_IsValid(capsule.ptr(), table_name) == 0 || has_hidden_state(object)) return std::nullopt;
    const auto* table = static_cast<const DLPackExchangeAPI*>(PyCapsule_GetPointer(capsule.ptr(), table_name));
    if (table->header.version.major != DLPACK_MAJOR_VERSION) return std::nullopt;
    DLManagedTensorVersioned* managed = nullptr;
    if (table->managed_tensor_from_py_object_no_sync(object.ptr(), &managed) != 0) {
        PyErr_Clear();
        return std::nullopt;
    }
    Array array = array_of(managed);
    if (array.device == host) return array;
    void* stream = nullptr;
    if (table->current_work_stream(kDLCUDA, array.device, &stream) != 0) throw nb::python_error();
    array.stream = stream_numbered(std::bit_cast<std::uintptr_t>(stream));
    return array;
}

}  // namespace

std::string_view name_of(DataType type) { return entry_of(type).name; }

DataType data_type_named(std::string_view name) {
    const auto* found = std::ranges::find(named_types, name, &NamedType::name);
    if (found == named_types.end()) refuse_type(name);
    return found->type;
}

std::optional<Array> import_quickly(nb::handle object) {
    const bool is_numpy = std::strcmp(Py_TYPE(object.ptr())->tp_name, "numpy.ndarray") == 0;
    return is_numpy ? import_numpy(object) : import_by_table(object);
}

void bind_arrays(nb::module_& module) {
    nb::class_<Array>(module, "Array")
        .def_prop_ro("address", [](const Array& self) { return std::bit_cast<std::uintptr_t>(self.data); })
        .def_ro("device", &Array::device)
        .def_prop_ro("dtype", [](const Array& self) { return std::string(name_of(self.desc.type)); })
        .def_prop_ro("shape", [](const Array& self) { return self.desc.shape; })
        .def_prop_ro("nbytes", [](const Array& self) { return self.desc.packed_size(); })
        .def_rw("write_obstacle", &Array::write_obstacle)
        .def("set_stream", [](Array& self, std::uintptr_t stream) { self.stream = stream_numbered(stream); })
        .def("to_capsule", [](const Array& self, bool versioned, bool is_copy) {
            if (versioned) return to_capsule<DLManagedTensorVersioned>(self, is_copy);
            return to_capsule<DLManagedTensor>(self, is_copy);
        });
    module.def("import_quickly", import_quickly, nb::arg().none());
    module.def("from_capsule", from_capsule);
    module.def("from_address", from_address);

    module.def("allocate", [](Session& session, std::vector<std::size_t> shape, const std::string& type, bool on_host) {
        Array array{.desc = {data_type_named(type), std::move(shape)}};
        session.run([&] { array = allocate(session, array.desc, on_host ? host : session.device()); });
        return array;
    });
    module.def("copy", [](Session& session, const Array& from, const Array& to) {
        session.run([&] { copy(session, from, to); });
    });
    module.def(
        "share",
        [](Session& session, const Array& array, std::optional<std::uintptr_t> stream, bool wait) {
            const std::optional<CUstream> borrower = stream ? std::optional(stream_numbered(*stream)) : std::nullopt;
            session.run([&] {
                share(session, array, borrower);
                if (wait) wait_for_own_work(session, array.device);
            });
        },
        "session"_a, "array"_a, "stream"_a.none(), "wait"_a);
}

}  // namespace texelink::python
