// texelink._native. Users see only the classes of the package's Python files, which hold these.

#include "image.hpp"
#include "kernel.hpp"
#include "parts.hpp"
#include "texelink/error.hpp"

namespace texelink::python {
namespace {

const char* name_of(ErrorCode code) {
    switch (code) {
    case ErrorCode::invalid_argument: return "invalid_argument";
    case ErrorCode::file: return "file";
    case ErrorCode::kernel_source: return "kernel_source";
    case ErrorCode::unsupported: return "unsupported";
    case ErrorCode::kernel_fault: return "kernel_fault";
    case ErrorCode::timeout: return "timeout";
    case ErrorCode::device_missing: return "device_missing";
    case ErrorCode::device_lost: return "device_lost";
    case ErrorCode::out_of_memory: return "out_of_memory";
    }
    return "";
}

/// `type` is texelink.Error.
void translate(const std::exception_ptr& thrown, void* type) {
    try {
        std::rethrow_exception(thrown);
    } catch (const Error& error) {
        if (error.code() == ErrorCode::invalid_argument) {
            PyErr_SetString(PyExc_ValueError, error.what());
        } else {
            PyErr_SetObject(static_cast<PyObject*>(type), nb::make_tuple(error.what(), name_of(error.code())).ptr());
        }
    }
}

void bind(nb::module_& module) {
    module.attr("__version__") = TEXELINK_VERSION;
    nb::object error_type = nb::module_::import_("texelink._error").attr("Error");
    nb::register_exception_translator(translate, error_type.release().ptr());

    // A daemon thread, or another library's global, may hold our objects to the end. That is no leak of the user's.
    nb::set_leak_warnings(false);
    module.def("report_leaks_at_exit", [](bool wanted) { nb::set_leak_warnings(wanted); });

    bind_session(module);
    bind_arrays(module);
    bind_images(module);
    bind_kernels(module);
    bind_host(module);
    bind_scenes(module);
    bind_windows(module);
}

}  // namespace
}  // namespace texelink::python

NB_MODULE(_native, module) { texelink::python::bind(module); }
