#include "session.hpp"

#include <bit>
#include <thread>
#include <tuple>

#include "base/fail.hpp"
#include "base/interrupt_check.hpp"
#include "interop/core.hpp"
#include "support/spec.hpp"
#include "support/text.hpp"

namespace texelink::python {
namespace {

using namespace nb::literals;

/// What is known of the interpreter. The GIL guards all that is not atomic.
struct Interpreter {
    unsigned long main_thread = 0;
    /// The one thread that may still call us, once the interpreter has begun to exit.
    std::atomic<unsigned long> exiting_thread = 0;
    int calls_under_way = 0;
    int forks = 0;
    /// In place of the system's drivers.
    PFN_vkGetInstanceProcAddr vulkan_loader = nullptr;
    void* (*cuda_loader)(const char*) = nullptr;

    [[nodiscard]] bool is_leaving_this_thread_behind() const {
        return exiting_thread != 0 && exiting_thread != PyThread_get_thread_ident();
    }
} interpreter;

class Absence;
thread_local Absence* current_absence = nullptr;

/// A thread's time without the GIL.
class Absence final : InterruptCheck {
public:
    Absence() : is_main_(PyThread_get_thread_ident() == interpreter.main_thread), outer_(current_absence) {
        current_absence = this;
        ++interpreter.calls_under_way;
        state_ = PyEval_SaveThread();
    }
    Absence(const Absence&) = delete;
    Absence& operator=(const Absence&) = delete;
    ~Absence() override {
        PyEval_RestoreThread(state_);
        current_absence = outer_;
        if (!put_off_.empty()) {
            const nb::error_scope keeps_the_error;
            for (const auto& [object, release] : put_off_) release(object);
        }
        --interpreter.calls_under_way;
    }

    void release_later(void* object, void (*release)(void*)) { put_off_.emplace_back(object, release); }
    [[nodiscard]] bool was_interrupted() const { return was_interrupted_; }
    /// Whether this is within a signal handler that interrupts another call.
    [[nodiscard]] bool is_nested() const { return outer_ != nullptr; }

private:
    // What a handler raises stays with the thread's state until the GIL is back.
    bool ask() override {
        was_interrupted_ |= interpreter.is_leaving_this_thread_behind();
        if (was_interrupted_ || !is_main_) return was_interrupted_;
        PyEval_RestoreThread(state_);
        was_interrupted_ = PyErr_CheckSignals() != 0;
        state_ = PyEval_SaveThread();
        return was_interrupted_;
    }

    bool is_main_;
    Absence* outer_;
    PyThreadState* state_ = nullptr;
    bool was_interrupted_ = false;
    std::vector<std::pair<void*, void (*)(void*)>> put_off_;
};

/// What a signal handler raised; or else SystemExit, which ends a daemon thread in silence.
[[noreturn]] void raise_interruption() {
    if (PyErr_Occurred() == nullptr) PyErr_SetNone(PyExc_SystemExit);
    throw nb::python_error();
}

void create(Session* self, const std::string& executor, std::optional<int> cuda_device, double timeout,
            std::uint32_t cpu_threads, bool checked, bool validation, const std::string& transport,
            const std::string& vulkan_device) {
    ContextOptions options;
    options.executor = static_cast<ExecutorKind>(index_of(executor, {"auto", "cuda", "cpu"}, "executor"));
    options.cuda_device = cuda_device;
    options.timeout = std::chrono::duration<double>(timeout);
    options.cpu_threads = cpu_threads;
    options.checked = checked;
    options.validation = validation;
    options.transport = parse_transport(transport);
    options.vulkan_device = vulkan_device;
    options.vulkan_loader = interpreter.vulkan_loader;
    options.cuda_loader = interpreter.cuda_loader;
    new (self) Session(options);
}

nb::dict describe(Session& session) {
    const ContextInfo& info = session.context().info();
    nb::dict all;
    all["executor"] = std::string(to_string(info.executor));
    all["executor_device"] = info.executor_device;
    all["executor_reason"] = info.executor_reason;
    all["vulkan_device"] = info.vulkan_device;
    all["vulkan_driver"] = info.vulkan_driver;
    all["problems"] = info.problems;
    return all;
}

}  // namespace

void without_gil(const FunctionRef<void()>& work) {
    if (interpreter.is_leaving_this_thread_behind()) raise_interruption();
    std::exception_ptr failure;
    bool was_interrupted = false;
    {
        const Absence absence;
        try {
            work();
        } catch (...) {
            failure = std::current_exception();
        }
        was_interrupted = absence.was_interrupted();
    }
    if (was_interrupted) raise_interruption();
    if (failure) std::rethrow_exception(failure);
}

std::shared_ptr<const void> adopt(void* object, void (*release)(void*)) {
    return {object, [release](void* gone) {
                if (current_absence != nullptr) {
                    current_absence->release_later(gone, release);
                } else if (nb::is_alive()) {
                    const nb::gil_scoped_acquire gil;
                    const nb::error_scope keeps_the_error;
                    release(gone);
                }
            }};
}

Session::Session(const ContextOptions& options) : loader_(options.cuda_loader), forks_(interpreter.forks) {
    without_gil([&] { open(options); });
}

void Session::open(const ContextOptions& options) {
    parts_ = std::make_unique<Parts>(Parts{.context = Context::create(options)});
    const DeviceLink* link = detail::Access::core(context())->executor->device_link();
    if (link == nullptr) return;
    stream_ = link->stream();
    device_ = driver::Api(loader_).gpu_of(stream_).value().ordinal;
    std::ignore = gpu(device_);
    parts_->pool = std::make_shared<Pool>(parts_->gpus.at(device_), stream_);
}

Session::~Session() {
    // A forked child has none of the threads that closing would wait for.
    if (forks_ != interpreter.forks || interpreter.is_leaving_this_thread_behind()) {
        std::ignore = parts_.release();
        return;
    }
    const nb::error_scope keeps_the_error;
    {
        const Absence absence;
        close();
    }
    if (PyErr_Occurred() != nullptr) PyErr_WriteUnraisable(nullptr);
}

void Session::close() noexcept {
    try {
        parts_->loans.clear();
        if (!was_interrupted_) context().wait();
    } catch (const std::exception& error) {
        const bool is_news = !current_absence->was_interrupted() && !detail::Access::core(context())->loss.is_lost();
        if (is_news) detail::Access::core(context())->options.log(LogLevel::error, error.what());
    }
    // Nothing can stop a GPU's kernel, and the user has already given up on it.
    if (device_ != host && !gpu(device_).is_idle(stream_)) {
        const bool given_up =
            was_interrupted_ || current_absence->was_interrupted() || detail::Access::core(context())->loss.is_lost();
        if (given_up) {
            gpu(device_).abandon();
            std::ignore = parts_.release();
        }
    }
    parts_.reset();
}

void Session::run(const FunctionRef<void()>& work) {
    if (forks_ != interpreter.forks) {
        fail(ErrorCode::unsupported,
             "this context was made before the process forked; make one in each process, and start them by 'spawn'");
    }
    without_gil([&] {
        if (current_absence->is_nested())
            fail(ErrorCode::unsupported, "a signal handler cannot call texelink while it interrupts another call");
        std::unique_lock lock(mutex_, std::try_to_lock);
        while (!lock && !lock.try_lock_for(InterruptCheck::period)) {
            if (InterruptCheck::wants_interrupt()) InterruptCheck::end_wait();
        }
        try {
            work();
        } catch (...) {
            was_interrupted_ = current_absence->was_interrupted();
            throw;
        }
        was_interrupted_ = false;
    });
}

Gpu& Session::gpu(int ordinal) {
    if (const auto found = parts_->gpus.find(ordinal); found != parts_->gpus.end()) return *found->second;
    if (!loader_) loader_ = driver::system_loader();
    return *parts_->gpus.emplace(ordinal, std::make_shared<Gpu>(loader_, ordinal)).first->second;
}

void bind_session(nb::module_& module) {
    const nb::object main_thread = nb::module_::import_("threading").attr("main_thread")();
    interpreter.main_thread = nb::cast<unsigned long>(main_thread.attr("ident"));

    nb::class_<Session>(module, "Session")
        .def("__init__", create, "executor"_a, "cuda_device"_a.none(), "timeout"_a, "cpu_threads"_a, "checked"_a,
             "validation"_a, "transport"_a, "vulkan_device"_a)
        .def_prop_ro("device", &Session::device)
        .def("info", describe)
        .def("stream_on",
             [](const Session& self, int ordinal) { return std::bit_cast<std::uintptr_t>(self.stream_on(ordinal)); })
        .def("wait",
             [](Session& self) {
                 self.run([&] {
                     self.context().wait();
                     if (self.device() != host) self.gpu(self.device()).wait(self.stream_on(self.device()));
                 });
             })
        .def("interrupt", [](Session& self) { self.context().interrupt(); });

    module.def("begin_exit", [] { interpreter.exiting_thread = PyThread_get_thread_ident(); });
    module.def("calls_under_way", [] { return interpreter.calls_under_way; });
    module.def("note_fork", [] {
        ++interpreter.forks;
        interpreter.main_thread = PyThread_get_thread_ident();
        interpreter.calls_under_way = 0;
    });
    module.def("use_drivers", [](std::uintptr_t vulkan_loader, std::uintptr_t cuda_loader) {
        interpreter.vulkan_loader = std::bit_cast<PFN_vkGetInstanceProcAddr>(vulkan_loader);
        interpreter.cuda_loader = std::bit_cast<void* (*)(const char*)>(cuda_loader);
    });
}

}  // namespace texelink::python
