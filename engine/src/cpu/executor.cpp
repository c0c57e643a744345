#include "cpu/executor.hpp"

#include <algorithm>
#include <cstring>
#include <list>
#include <map>

#include "base/blocks.hpp"
#include "base/cuda_memory_layout.hpp"
#include "base/fail.hpp"
#include "base/overlaps.hpp"
#include "base/stamp_pool.hpp"
#include "cpu/checks/target_limits.hpp"
#include "cpu/run/cost.hpp"
#include "cpu/run/lane_count.hpp"
#include "cpu/run/loaded_module.hpp"
#include "cpu/run/machine.hpp"
#include "cpu/run/stream.hpp"

namespace texelink::cpu {
namespace {

/// Where one end of a copy lies.
struct Rows {
    std::byte* first = nullptr;
    std::size_t row_pitch = 0;
    std::size_t slice_pitch = 0;

    [[nodiscard]] std::byte* at(std::size_t row, std::size_t slice) const {
        return first + slice * slice_pitch + row * row_pitch;
    }
};

struct RowCopy {
    Rows from;
    Rows to;
    std::size_t row_bytes = 0;
    std::size_t rows = 0;
    std::size_t slices = 0;

    /// Two wraps may be of the same memory.
    void run() const {
        for (std::size_t slice = 0; slice < slices; ++slice) {
            for (std::size_t row = 0; row < rows; ++row)
                std::memmove(to.at(row, slice), from.at(row, slice), row_bytes);
        }
    }
};

/// A launch, a copy, or else the bytes for a variable.
struct Task {
    Launch launch;
    RowCopy copy;
    std::uint64_t pass = 0;
    std::size_t depth = 0;  ///< How many passes its own lies within.
    std::exception_ptr fault;
};

/// What the executor's objects share.
struct Shared {
    /// The tasks of passes that have not been seen to end, and some that are kept for their memory.
    std::list<Task> queued;
    std::list<Task> spare;
    std::vector<std::uint64_t> open_passes;  ///< The innermost is last.
    Stream stream;
    std::uint32_t last_handle = 0;
    std::uint64_t last_address = 1ULL << 40;

    std::uint32_t new_handle() { return ++last_handle; }

    /// Addresses are never reused and lie far apart, so stale and overrun pointers are caught.
    std::uint64_t new_address() {
        constexpr std::uint64_t spacing = 1ULL << 33;
        last_address += spacing;
        return last_address;
    }

    /// Memory with no gaps keeps its place and its alignment, so that two tensors which overlap do so for kernels too.
    std::uint64_t address_of(const CudaMemoryDesc& desc) {
        constexpr std::uint64_t window = 1ULL << 62;
        return desc.pitch == row_bytes(desc) ? window + std::bit_cast<std::uintptr_t>(desc.address) : new_address();
    }

    Task& new_task(std::span<const std::byte> bytes) {
        if (spare.empty()) spare.emplace_back();
        queued.splice(queued.end(), spare, spare.begin());
        Task& task = queued.back();
        task.pass = open_passes.back();
        task.depth = open_passes.size() - 1;
        task.launch.arguments.assign(bytes.begin(), bytes.end());
        return task;
    }

    /// `from` need not outlive the call.
    void queue_write(std::span<const std::byte> from, std::byte* to) {
        const Task& task = new_task(from);
        stream.push([&task, to] { std::ranges::copy(task.launch.arguments, to); }, is_brief_copy(from.size()));
    }

    /// For a pass that has ended. Returns its fault.
    std::exception_ptr recycle(std::uint64_t pass) {
        constexpr std::size_t most_spare = 1024;
        std::exception_ptr fault;
        for (auto next = queued.begin(); next != queued.end();) {
            const auto task = next++;
            if (task->pass != pass) continue;
            if (task->fault) fault = std::exchange(task->fault, nullptr);
            task->launch.program = nullptr;
            task->launch.bindings.clear();
            spare.splice(spare.begin(), queued, task);
        }
        if (spare.size() > most_spare) spare.resize(most_spare);
        return fault;
    }

    /// Each launch ends by its own time-out, so this does too.
    void wait() {
        while (!stream.work_until(stream.last(), std::chrono::hours(1))) {
        }
    }
};

/// Kernels work straight on the mapped memory, whether that is the Vulkan resource or its staging buffer. Only blocks
/// are first decoded into other memory.
class Resource final : public ExecutorResource {
public:
    Resource(Shared& shared, const ImageDesc& desc, const Backing& backing)
        : shared_(shared), desc_(desc), mapped_(backing.mapped), layouts_(backing.layouts) {
        if (is_depth(desc.format) || is_packed(desc.format))
            fail(ErrorCode::unsupported, "the cpu executor cannot read {} as it is stored", name_of(desc.format));
        if (!is_compressed(desc.format)) {
            views_.emplace_back(desc, backing.mapped, layouts_);
            return;
        }
        if (backing.transport != Transport::host)
            fail(ErrorCode::unsupported, "the cpu executor decodes {} from a copy of its blocks", name_of(desc.format));
        HostImage& texels = decoded_.emplace(desc).texels();
        views_.emplace_back(texels.desc(), texels.bytes().data(), packed_layouts(texels.desc()));
    }

    Resource(Shared& shared, const BufferDesc& desc, const Backing& backing)
        : shared_(shared),
          desc_{.name = desc.name},
          region_{.address = shared.new_address(), .size = desc.size, .data = backing.mapped, .name = desc_.name} {
        if (backing.transport != Transport::none) return;
        try {
            own_.resize(desc.size);
        } catch (const std::bad_alloc&) {
            fail(ErrorCode::out_of_memory, "there is no memory for {}", desc.name);
        }
        region_.data = own_.data();
    }

    /// It is both an image and a buffer.
    Resource(Shared& shared, const CudaMemoryDesc& desc)
        : shared_(shared),
          desc_(image_of(desc)),
          mapped_(static_cast<std::byte*>(desc.address)),
          layouts_(pitched_layouts(desc)),
          region_{.address = shared.address_of(desc),
                  .size = spanned_bytes(desc),
                  .data = static_cast<std::byte*>(desc.address),
                  .name = desc_.name},
          owner_(desc.owner),
          views_{ImageMemory(desc_, region_.data, layouts_)} {}

    void copy_in() override {
        if (decoded_) shared_.stream.push([this] { decoded_->update(mapped_, layouts_); });
    }

    void clear() override {
        shared_.stream.push([this] { std::memset(region_.data, 0, region_.size); }, is_brief_copy(region_.size));
    }

    void fill(std::span<const std::byte> from) override { shared_.queue_write(from, region_.data); }

    std::uint64_t create_texture(const Sampler& hardware, const FormatInfo& format) override {
        if (!is_image()) views_.emplace_back(region_, format);
        const std::uint32_t handle = shared_.new_handle();
        textures_.push_back({handle, TextureState(views_.back(), hardware)});
        return handle;
    }

    void destroy_texture(std::uint64_t handle) noexcept override {
        std::erase_if(textures_, [&](const Bound<TextureState>& texture) { return texture.handle == handle; });
    }

    std::uint64_t create_surface(std::uint32_t level) override {
        if (decoded_) fail(ErrorCode::unsupported, "{} is compressed, so it has no surface", desc_.name);
        const std::uint32_t handle = shared_.new_handle();
        surfaces_.push_back({handle, {.image = &views_.front(), .level = level}});
        return handle;
    }

    [[nodiscard]] std::uint64_t address() const override { return region_.address; }

    void read(std::span<std::byte> to) override {
        shared_.wait();
        if (!is_image()) {
            std::memcpy(to.data(), region_.data, to.size());
        } else {
            copy_texels(desc_, mapped_, layouts_, to.data(), packed_layouts(desc_));
        }
    }

    void write(std::span<const std::byte> from) override {
        shared_.wait();
        if (is_image()) {
            copy_texels(desc_, from.data(), packed_layouts(desc_), views_.front().data, layouts_);
        } else {
            std::ranges::copy(from, region_.data);
        }
    }

    [[nodiscard]] Rows rows_of(const CopyEnd& end, std::size_t rows) const {
        if (!end.level) return {region_.data + end.offset, end.pitch, end.pitch * rows};
        const LevelLayout& layout = layouts_[*end.level];
        return {views_.front().data + layout.offset, layout.row_pitch, layout.slice_pitch};
    }

    void bind(Bindings& bindings, bool writable) const {
        if (region_.data != nullptr) bindings.regions.emplace_back(region_).writable = writable;
        bindings.textures.insert(bindings.textures.end(), textures_.begin(), textures_.end());
        for (const Bound<SurfaceState>& surface : surfaces_)
            bindings.surfaces.emplace_back(surface).state.writable = writable;
    }

private:
    [[nodiscard]] bool is_image() const { return !layouts_.empty(); }

    Shared& shared_;
    ImageDesc desc_;                     ///< Of a buffer, the name alone.
    const std::byte* mapped_ = nullptr;  ///< Of an image.
    std::vector<LevelLayout> layouts_;
    std::optional<DecodedBlocks> decoded_;
    Region region_;
    std::vector<std::byte> own_;
    std::shared_ptr<const void> owner_;

    std::list<ImageMemory> views_;
    std::vector<Bound<TextureState>> textures_;
    std::vector<Bound<SurfaceState>> surfaces_;
};

struct CpuKernel final : ExecutorKernel {
    CpuKernel(LoadedModule& loaded, const ptx::Function& function)
        : module(loaded), program(loaded.compile(function)) {}

    [[nodiscard]] std::vector<std::string> warnings() const override { return program->warnings; }

    LoadedModule& module;
    std::shared_ptr<const Program> program;
};

class CpuModule final : public ExecutorModule {
public:
    CpuModule(Shared& shared, std::shared_ptr<const ptx::Module> module)
        : shared_(shared), loaded_(std::move(module)) {}

    std::unique_ptr<ExecutorKernel> kernel(const ptx::Function& function) override {
        return std::make_unique<CpuKernel>(loaded_, function);
    }

    void write(std::size_t variable, std::size_t offset, std::span<const std::byte> from) override {
        shared_.queue_write(from, loaded_.variable(variable).data() + offset);
    }

    void read(std::size_t variable, std::span<std::byte> to) override {
        shared_.wait();
        std::ranges::copy(loaded_.variable(variable), to.begin());
    }

private:
    Shared& shared_;
    LoadedModule loaded_;
};

class CpuExecutor final : public Executor {
public:
    explicit CpuExecutor(const ContextOptions& options)
        : lane_count_(LaneCount::from_environment(std::bind_front(options.log, LogLevel::warning))),
          machine_(options.cpu_threads),
          timeout_(options.timeout),
          checked_(options.checked),
          print_(options.kernel_output) {
        limit_simd_target();
    }

    [[nodiscard]] std::string description() const override {
        return fmt::format("{} thread{}, {}", machine_.thread_count(), machine_.thread_count() == 1 ? "" : "s",
                           simd_target_name());
    }

    [[nodiscard]] ExecutorTraits traits() const override {
        return {.works_in_mapped_memory = true,
                .traps_stores_to_reads = true,
                .has_separate_samplers = true,
                .scales_formatted_stores = true,
                .has_addresses_of_replay = true};
    }

    std::unique_ptr<ExecutorResource> attach(const ImageDesc& desc, Backing backing) override {
        return std::make_unique<Resource>(shared_, desc, backing);
    }
    std::unique_ptr<ExecutorResource> attach(const BufferDesc& desc, Backing backing) override {
        return std::make_unique<Resource>(shared_, desc, backing);
    }

    std::unique_ptr<ExecutorResource> wrap(const CudaMemoryDesc& desc) override {
        return std::make_unique<Resource>(shared_, desc);
    }
    // A pitch is the program's choice, so it is held to a GPU's rules. An address is only the host allocator's.
    [[nodiscard]] PitchRules pitch_rules() override {
        return {.address_alignment = 1, .pitch_alignment = 32, .max_pitch = 2'097'120};
    }

    std::unique_ptr<ExecutorModule> load(std::shared_ptr<const ptx::Module> module,
                                         const std::string& /*text*/) override {
        return std::make_unique<CpuModule>(shared_, std::move(module));
    }

    void begin_pass() override {
        ++last_pass_;
        shared_.open_passes.push_back(last_pass_);
    }

    void launch(const LaunchRequest& request) override {
        const auto& kernel = dynamic_cast<const CpuKernel&>(request.kernel);
        if (checked_) check_target_limits(*kernel.program, request.config, request.arguments.size());
        check_shared_memory(*kernel.program, request.config);
        Task& task = shared_.new_task(request.arguments);
        Launch& launch = task.launch;
        launch.program = kernel.program;
        launch.config = request.config;
        launch.timeout = timeout_;
        launch.interrupts = machine_.interrupts();
        launch.checked = checked_;
        launch.print = std::cref(print_);
        for (const Binding& binding : request.resources)
            dynamic_cast<Resource&>(*binding.resource).bind(launch.bindings, binding.writable);
        merge_overlaps(launch.bindings.regions,
                       [](Region& lower, const Region& upper) { lower.writable |= upper.writable; });
        for (std::size_t i = 0; i < request.samplers.size(); ++i)
            launch.bindings.samplers.push_back({sampler_handle(i), request.samplers[i]});
        kernel.module.bind(launch.bindings);
        launch.bindings.lane_count = lane_count_.get();
        shared_.stream.push([this, &task] { run_launch(task); }, threads_worth_waking(launch) == 0);
    }

    void copy(const CopyRequest& request) override {
        const auto rows_of = [&](const CopyEnd& end) {
            return dynamic_cast<const Resource&>(*end.resource).rows_of(end, request.rows);
        };
        Task& task = shared_.new_task({});
        task.copy = {rows_of(request.from), rows_of(request.to), request.row_bytes, request.rows, request.slices};
        const auto run_copy = [this, &task] {
            if (!has_faulted(task.depth, task.pass)) task.copy.run();
        };
        shared_.stream.push(run_copy, is_brief_copy(request.row_bytes * request.rows * request.slices));
    }

    bool catch_up() override {
        shared_.wait();
        return !has_faulted(shared_.open_passes.size() - 1, shared_.open_passes.back());
    }

    Stamp stamp() override {
        const Stamp stamp = stamps_.take([] { return Moment{}; });
        Moment& moment = stamps_[stamp];
        moment.task = shared_.stream.push([&moment] { moment.time = std::chrono::steady_clock::now(); }, true);
        return stamp;
    }

    std::optional<double> milliseconds(Stamp from, Stamp to) override {
        if (!shared_.stream.wait(stamps_[to].task, {})) return std::nullopt;
        return std::chrono::duration<double, std::milli>(stamps_[to].time - stamps_[from].time).count();
    }

    void recycle(Stamp stamp) noexcept override { stamps_.recycle(stamp); }

    std::uint64_t end_pass() override {
        passes_.push_back({shared_.open_passes.back(), shared_.stream.last()});
        shared_.open_passes.pop_back();
        return passes_.back().pass;
    }

    bool finished(std::uint64_t pass, std::chrono::duration<double> patience) override {
        const auto found = std::ranges::find(passes_, pass, &PassEnd::pass);
        if (found == passes_.end()) return true;
        // Every launch has its own time-out, and a better message for it than a wait could give.
        while (!shared_.stream.work_until(found->last_task, patience)) {
            if (patience < timeout_) return false;
        }
        passes_.erase(found);
        if (const std::exception_ptr fault = shared_.recycle(pass)) std::rethrow_exception(fault);
        return true;
    }

    [[nodiscard]] std::optional<double> progress() const noexcept override { return machine_.progress(); }
    void interrupt() noexcept override { machine_.interrupt(); }

    bool drain() noexcept override {
        interrupt();
        shared_.wait();
        return true;
    }

private:
    struct PassEnd {
        std::uint64_t pass;
        std::uint64_t last_task;
    };

    struct Moment {
        std::uint64_t task = 0;  ///< The one that sets the time.
        std::chrono::steady_clock::time_point time;
    };

    /// After a fault the rest of the pass is skipped, and the next pass starts afresh.
    void run_launch(Task& task) {
        std::uint64_t& faulted_pass = faulted_passes_[task.depth];
        if (faulted_pass == task.pass) return;
        try {
            machine_.run(task.launch);
        } catch (...) {
            task.fault = std::current_exception();
            faulted_pass = task.pass;
        }
    }

    [[nodiscard]] bool has_faulted(std::size_t depth, std::uint64_t pass) const {
        const auto last = faulted_passes_.find(depth);
        return last != faulted_passes_.end() && last->second == pass;
    }

    std::unique_ptr<LaneCount> lane_count_;
    Machine machine_;
    std::chrono::duration<double> timeout_;
    bool checked_;
    std::function<void(std::string_view)> print_;
    /// At each depth, the last pass that faulted. For the stream's tasks alone, unless it is idle.
    std::map<std::size_t, std::uint64_t> faulted_passes_;
    std::uint64_t last_pass_ = 0;
    std::vector<PassEnd> passes_;
    StampPool<Moment> stamps_;
    Shared shared_;
};

}  // namespace

std::unique_ptr<Executor> make_executor(const ContextOptions& options) {
    return std::make_unique<CpuExecutor>(options);
}

}  // namespace texelink::cpu
