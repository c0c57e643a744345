#include "driver/executor.hpp"

#include <algorithm>
#include <atomic>
#include <set>

#include "base/fail.hpp"
#include "base/stamp_pool.hpp"
#include "driver/pitched.hpp"
#include "driver/releases.hpp"
#include "driver/resources.hpp"
#include "ptx/module.hpp"

namespace texelink::driver {
namespace {

struct CudaKernel final : ExecutorKernel {
    [[nodiscard]] void* native() const override { return function; }

    CUfunction function = nullptr;
};

// Loading code, and a large copy from pageable memory, may wait for the stream with no time-out. So those come after a
// bounded wait.
class CudaModule final : public ExecutorModule {
public:
    CudaModule(const Connection& connection, std::shared_ptr<const ptx::Module> parsed, const std::string& text)
        : connection_(connection), cu_(connection.cu), parsed_(std::move(parsed)), cleanup_(connection) {
        const Current current(connection);
        connection.finish("loading a module");
        const DriverPtx ptx(text, parsed_->name, cu_.version);
        constexpr std::size_t log_bytes = 8192;
        std::string log(log_bytes, '\0');
        std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
        std::array<void*, 2> values{log.data(), std::bit_cast<void*>(log.size() - 1)};
        const CUresult result =
            cu_.cuModuleLoadDataEx(&module_, ptx.text.c_str(), options.size(), options.data(), values.data());
        try {
            cu_.check(result, "cuModuleLoadDataEx");
        } catch (const Error& error) {
            if (ptx.advice && error.code() == ErrorCode::kernel_source)
                fail(ErrorCode::unsupported, "{}: {}; {}\n{}", parsed_->name, error.what(), *ptx.advice, log.c_str());
            fail(error.code(), "{}: {}\n{}", parsed_->name, error.what(), log.c_str());
        }
        cleanup_.add(cu_.cuModuleUnload, module_);
    }

    std::unique_ptr<ExecutorKernel> kernel(const ptx::Function& function) override {
        const Current current(connection_);
        if (!looked_up_.contains(function.name)) connection_.finish("the first look-up of a kernel");
        looked_up_.insert(function.name);
        auto found = std::make_unique<CudaKernel>();

        const CUresult result = cu_.cuModuleGetFunction(&found->function, module_, function.name.c_str());
        if (result == CUDA_ERROR_NOT_FOUND) {
            fail(ErrorCode::unsupported,
                 "the driver cannot load kernel '{}'. It refuses those with a txq or suq other than width, height and "
                 "depth",
                 function.name);
        }
        cu_.check(result, "cuModuleGetFunction");
        return found;
    }

    void write(std::size_t variable, std::size_t offset, std::span<const std::byte> from) override {
        const Current current(connection_);
        // A graph would keep the address of `from`, and not its bytes.
        connection_.require_not_capturing("set() of a module's variable");
        constexpr std::size_t staged_at_once = 16U << 10;
        if (from.size() > staged_at_once) connection_.finish();
        cu_.check(cu_.cuMemcpyHtoDAsync(address_of(variable) + offset, from.data(), from.size(), connection_.stream()),
                  "cuMemcpyHtoDAsync");
    }

    void read(std::size_t variable, std::span<std::byte> to) override {
        const Current current(connection_);
        connection_.finish();
        cu_.check(cu_.cuMemcpyDtoHAsync(to.data(), address_of(variable), to.size(), connection_.stream()),
                  "cuMemcpyDtoHAsync");
        connection_.finish();
    }

    [[nodiscard]] void* native() const override { return module_; }

private:
    [[nodiscard]] CUdeviceptr address_of(std::size_t index) const {
        const ptx::Variable& variable = parsed_->variables[index];
        if (variable.type.is_reference()) {
            fail(ErrorCode::unsupported,
                 "'{}' is a module-level reference, which CUDA 12 removed; pass an object as a parameter, or use the "
                 "cpu executor",
                 variable.name);
        }
        CUdeviceptr address = 0;
        cu_.check(cu_.cuModuleGetGlobal(&address, nullptr, module_, variable.name.c_str()), "cuModuleGetGlobal");
        return address;
    }

    const Connection& connection_;
    const Api& cu_;
    std::shared_ptr<const ptx::Module> parsed_;
    Cleanup cleanup_;
    CUmodule module_ = nullptr;
    std::set<std::string> looked_up_;
};

class CudaExecutor final : public Executor, public DeviceLink {
public:
    CudaExecutor(const Api& api, const Gpu& gpu, std::chrono::duration<double> timeout)
        : connection_(api, gpu, timeout),
          cu_(connection_.cu),
          cleanup_(connection_),
          description_(fmt::format("{}, CUDA {} driver", gpu.name, cuda_name(api.version))),
          capability_(gpu.capability),
          ordinal_(gpu.ordinal),
          device_(gpu.device) {}

    [[nodiscard]] std::string description() const override { return description_; }
    [[nodiscard]] ExecutorTraits traits() const override {
        return {.faults_are_fatal = true, .frees_wait_for_work = true, .capability = capability_};
    }

    std::unique_ptr<ExecutorResource> attach(const ImageDesc& desc, Backing backing) override {
        return attach_image(connection_, desc, std::move(backing));
    }
    std::unique_ptr<ExecutorResource> attach(const BufferDesc& desc, Backing backing) override {
        return attach_buffer(connection_, desc, std::move(backing));
    }
    std::unique_ptr<ExecutorResource> wrap(const CudaMemoryDesc& desc) override {
        return wrap_memory(connection_, ordinal_, desc);
    }
    [[nodiscard]] PitchRules pitch_rules() override {
        if (!pitch_rules_) pitch_rules_ = pitch_rules_of(cu_, device_);
        return *pitch_rules_;
    }
    std::unique_ptr<ExecutorModule> load(std::shared_ptr<const ptx::Module> module, const std::string& text) override {
        prints_ |= module->function("vprintf") != nullptr || module->function("__assertfail") != nullptr;
        return std::make_unique<CudaModule>(connection_, std::move(module), text);
    }

    void launch(const LaunchRequest& request) override {
        const Current current(connection_);
        const auto& kernel = dynamic_cast<const CudaKernel&>(request.kernel);
        const auto& [grid, block, shared_bytes] = request.config;
        if (shared_bytes > 0) allow_shared(kernel.function, static_cast<int>(shared_bytes));
        pointers_.clear();
        for (const std::size_t offset : request.offsets)
            pointers_.push_back(const_cast<std::byte*>(&request.arguments[offset]));
        cu_.check(cu_.cuLaunchKernel(kernel.function, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes,
                                     stream(), pointers_.data(), nullptr),
                  "cuLaunchKernel");
    }

    void copy(const CopyRequest& request) override { queue_copy(connection_, request); }

    bool catch_up() override {
        connection_.finish();
        return true;
    }

    Stamp stamp() override {
        const Current current(connection_);
        const Stamp stamp = stamps_.take([&] { return new_event(CU_EVENT_DEFAULT); });
        cu_.check(cu_.cuEventRecord(stamps_[stamp], stream()), "cuEventRecord");
        return stamp;
    }

    std::optional<double> milliseconds(Stamp from, Stamp to) override {
        if (!connection_.poll([&] { return cu_.cuEventQuery(stamps_[to]); }, {})) return std::nullopt;
        const Current current(connection_);
        float elapsed = 0;
        cu_.check(cu_.cuEventElapsedTime(&elapsed, stamps_[from], stamps_[to]), "cuEventElapsedTime");
        return elapsed;
    }

    void recycle(Stamp stamp) noexcept override { stamps_.recycle(stamp); }

    std::uint64_t end_pass() override {
        const Current current(connection_);
        if (spare_events_.empty()) spare_events_.push_back(new_event(CU_EVENT_DISABLE_TIMING));
        cu_.check(cu_.cuEventRecord(spare_events_.back(), stream()), "cuEventRecord");
        ++last_pass_;
        passes_.push_back({.pass = last_pass_, .event = spare_events_.back()});
        newest_event_ = spare_events_.back();
        spare_events_.pop_back();
        return last_pass_;
    }

    bool finished(std::uint64_t pass, std::chrono::duration<double> patience) override {
        const auto found = std::ranges::find(passes_, pass, &PassEnd::pass);
        if (found == passes_.end()) return true;
        const auto query = [&] {
            const CUresult result = cu_.cuEventQuery(found->event);
            // It is a wait that makes the driver print; this one has nothing left to wait for.
            if (prints_ && result != CUDA_ERROR_NOT_READY) cu_.cuEventSynchronize(found->event);
            return result;
        };
        if (!connection_.poll(query, patience)) return false;
        spare_events_.push_back(found->event);
        passes_.erase(found);
        return true;
    }

    bool drain() noexcept override {
        connection_.drain(newest_event_);
        return !connection_.stuck;
    }

    DeviceLink* device_link() override { return this; }

    void import_timelines(platform::ExternalHandle released, platform::ExternalHandle computed) override {
        const Current current(connection_);
        released_ = import(released);
        computed_ = import(computed);
    }

    void wait_released(std::uint64_t value) override {
        const Current current(connection_);
        CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS parameters{};
        parameters.params.fence.value = value;
        cu_.check(cu_.cuWaitExternalSemaphoresAsync(&released_, &parameters, 1, stream()),
                  "cuWaitExternalSemaphoresAsync");
    }

    void signal_computed(std::uint64_t value) override {
        const Current current(connection_);
        CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS parameters{};
        parameters.params.fence.value = value;
        cu_.check(cu_.cuSignalExternalSemaphoresAsync(&computed_, &parameters, 1, stream()),
                  "cuSignalExternalSemaphoresAsync");
    }

    [[nodiscard]] std::optional<Error> fault() const override {
        try {
            if (CUevent event = newest_event_) connection_.poll([&] { return cu_.cuEventQuery(event); }, {});
            return std::nullopt;
        } catch (const Error& error) {
            return error;
        }
    }

    void with_context(const std::function<void()>& action) override {
        // The application's calls keep its own capture mode.
        const Pushed pushed(cu_, connection_.context());
        action();
    }

    // A wait takes the event as it stands, so one event serves for all.
    void order_streams(CUstream first, CUstream then) override {
        const Current current(connection_);
        if (between_streams_ == nullptr) between_streams_ = new_event(CU_EVENT_DISABLE_TIMING);
        cu_.check(cu_.cuEventRecord(between_streams_, first), "cuEventRecord");
        cu_.check(cu_.cuStreamWaitEvent(then, between_streams_, 0), "cuStreamWaitEvent");
    }

    void require_same_context(CUstream other) const override {
        const Current current(connection_);
        CUcontext its = nullptr;
        if (cu_.cuStreamGetCtx(other, &its) == CUDA_SUCCESS && its == connection_.context()) return;
        fail(ErrorCode::invalid_argument, "the other stream is not one of the CUDA context that the pass runs in");
    }

    [[nodiscard]] bool is_capturing(CUstream any) const override { return connection_.is_capturing(any); }

    void discard_capture(CUstream any) override {
        const Current current(connection_);
        CUgraph graph = nullptr;
        // A capture that was spoilt ends too, with an error.
        const CUresult result = cu_.cuStreamEndCapture(any, &graph);
        if (graph != nullptr) cu_.cuGraphDestroy(graph);
        if (is_capturing(any)) cu_.check(result, "ending the capture of a CUDA graph that a pass left open");
    }

    [[nodiscard]] CUstream_st* stream() const override { return connection_.stream(); }
    [[nodiscard]] void* context() const override { return connection_.context(); }

private:
    struct PassEnd {
        std::uint64_t pass;
        CUevent event;
    };

    CUevent new_event(unsigned flags) {
        CUevent event = nullptr;
        cu_.check(cu_.cuEventCreate(&event, flags), "cuEventCreate");
        cleanup_.add(cu_.cuEventDestroy, event);
        return event;
    }

    /// The limit is the function's, which others may launch too, so it is only ever raised.
    void allow_shared(CUfunction function, int bytes) const {
        constexpr CUfunction_attribute limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        int allowed = 0;
        cu_.check(cu_.cuFuncGetAttribute(&allowed, limit, function), "cuFuncGetAttribute");
        if (bytes > allowed)
            cu_.check(cu_.cuFuncSetAttribute(function, limit, bytes),
                      fmt::format("asking for {} bytes of shared memory", bytes));
    }

    CUexternalSemaphore import(platform::ExternalHandle& exported) {
        CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC handle{};
        handle.type = CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD;
        handle.handle.fd = exported.get();
        CUexternalSemaphore semaphore = nullptr;
        cu_.check(cu_.cuImportExternalSemaphore(&semaphore, &handle), "cuImportExternalSemaphore");
        exported.imported();
        cleanup_.add(cu_.cuDestroyExternalSemaphore, semaphore);
        return semaphore;
    }

    Connection connection_;
    const Api& cu_;
    Cleanup cleanup_;
    std::string description_;
    int capability_;
    int ordinal_;
    CUdevice device_;
    std::optional<PitchRules> pitch_rules_;
    StampPool<CUevent> stamps_;
    CUevent between_streams_ = nullptr;
    bool prints_ = false;
    CUexternalSemaphore released_ = nullptr;
    CUexternalSemaphore computed_ = nullptr;
    std::vector<void*> pointers_;
    std::vector<CUevent> spare_events_;
    std::atomic<CUevent> newest_event_ = nullptr;
    std::vector<PassEnd> passes_;
    std::uint64_t last_pass_ = 0;
};

}  // namespace

std::unique_ptr<Executor> make_executor(const Api& api, const Gpu& gpu, std::chrono::duration<double> timeout) {
    return std::make_unique<CudaExecutor>(api, gpu, timeout);
}

}  // namespace texelink::driver
