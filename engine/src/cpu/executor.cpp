#include "cpu/executor.hpp"

#include <algorithm>
#include <cstring>
#include <list>
#include <map>

#include "base/blocks.hpp"
#include "base/fail.hpp"
#include "cpu/checks/target_limits.hpp"
#include "cpu/run/loaded_module.hpp"
#include "cpu/run/machine.hpp"

namespace texelink::cpu {
namespace {

/// A launch, or without a program the bytes for a variable.
struct Task {
    Launch launch;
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

    Task& new_task(std::span<const std::byte> bytes) {
        if (spare.empty()) spare.emplace_back();
        queued.splice(queued.end(), spare, spare.begin());
        Task& task = queued.back();
        task.pass = open_passes.back();
        task.depth = open_passes.size() - 1;
        task.launch.arguments.assign(bytes.begin(), bytes.end());
        return task;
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
        while (!stream.wait(stream.last(), std::chrono::hours(1))) {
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

    void copy_in() override {
        if (decoded_) shared_.stream.push([this] { decoded_->update(mapped_, layouts_); });
    }

    void clear() override {
        shared_.stream.push([this] { std::memset(region_.data, 0, region_.size); });
    }

    void fill(std::span<const std::byte> from) override {
        shared_.stream.push(
            [this, &task = shared_.new_task(from)] { std::ranges::copy(task.launch.arguments, region_.data); });
    }

    std::uint64_t create_texture(const Sampler& hardware, const FormatInfo& format) override {
        if (region_.data != nullptr) views_.emplace_back(region_, format);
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
        if (region_.data != nullptr) {
            std::memcpy(to.data(), region_.data, to.size());
        } else {
            copy_texels(desc_, mapped_, layouts_, to.data(), packed_layouts(desc_));
        }
    }

    void bind(Bindings& bindings, bool writable) const {
        if (region_.data != nullptr) bindings.regions.emplace_back(region_).writable = writable;
        bindings.textures.insert(bindings.textures.end(), textures_.begin(), textures_.end());
        for (const Bound<SurfaceState>& surface : surfaces_)
            bindings.surfaces.emplace_back(surface).state.writable = writable;
    }

private:
    Shared& shared_;
    ImageDesc desc_;                     ///< Of a buffer, the name alone.
    const std::byte* mapped_ = nullptr;  ///< Of an image.
    std::vector<LevelLayout> layouts_;
    std::optional<DecodedBlocks> decoded_;
    Region region_;
    std::vector<std::byte> own_;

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
        shared_.stream.push([to = loaded_.variable(variable).data() + offset, &task = shared_.new_task(from)] {
            std::ranges::copy(task.launch.arguments, to);
        });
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
        : machine_(options.cpu_threads),
          timeout_(options.timeout),
          checked_(options.checked),
          print_(options.kernel_output) {}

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
        for (std::size_t i = 0; i < request.samplers.size(); ++i)
            launch.bindings.samplers.push_back({sampler_handle(i), request.samplers[i]});
        kernel.module.bind(launch.bindings);
        // After a fault the rest of the pass is skipped, and the next pass starts afresh.
        shared_.stream.push([this, &task] {
            std::uint64_t& faulted_pass = faulted_passes_[task.depth];
            try {
                if (faulted_pass != task.pass) machine_.run(task.launch);
            } catch (...) {
                task.fault = std::current_exception();
                faulted_pass = task.pass;
            }
        });
    }

    std::uint64_t end_pass() override {
        passes_.push_back({shared_.open_passes.back(), shared_.stream.last()});
        shared_.open_passes.pop_back();
        return passes_.back().pass;
    }

    bool finished(std::uint64_t pass, std::chrono::duration<double> patience) override {
        const auto found = std::ranges::find(passes_, pass, &PassEnd::pass);
        if (found == passes_.end()) return true;
        // Every launch has its own time-out, and a better message for it than a wait could give.
        while (!shared_.stream.wait(found->last_task, patience)) {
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

    Machine machine_;
    std::chrono::duration<double> timeout_;
    bool checked_;
    std::function<void(std::string_view)> print_;
    /// At each depth, the last pass that faulted. For the stream's thread alone.
    std::map<std::size_t, std::uint64_t> faulted_passes_;
    std::uint64_t last_pass_ = 0;
    std::vector<PassEnd> passes_;
    Shared shared_;
};

}  // namespace

std::unique_ptr<Executor> make_executor(const ContextOptions& options) {
    return std::make_unique<CpuExecutor>(options);
}

}  // namespace texelink::cpu
