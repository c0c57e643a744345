#include "cpu/executor.hpp"

#include <algorithm>
#include <cstring>
#include <list>
#include <map>

#include "base/bits.hpp"
#include "base/fail.hpp"
#include "cpu/loaded_module.hpp"
#include "cpu/machine.hpp"

namespace texelink::cpu {
namespace {

/// What the executor's objects share.
struct Shared {
    Stream stream;
    std::uint32_t last_handle = 0;
    std::uint64_t last_address = 1ULL << 40;

    /// Each launch ends by its own time-out, so this does too.
    void wait() {
        while (!stream.wait(stream.last(), std::chrono::hours(1))) {
        }
    }
};

/// Kernels work straight on the mapped memory, whether that is the Vulkan resource or its staging buffer.
class Resource final : public ExecutorResource {
public:
    Resource(Shared& shared, const ImageDesc& desc, const Backing& backing)
        : shared_(shared), views_{ImageMemory(desc, backing.mapped, backing.layouts)} {}

    // Addresses are never reused and lie far apart, so stale and overrun pointers are caught.
    Resource(Shared& shared, const BufferDesc& desc, const Backing& backing)
        : shared_(shared), region_{shared.last_address += 1ULL << 33, desc.size, backing.mapped, false, desc.name} {
        if (backing.transport != Transport::none) return;
        try {
            // Narrow loads read whole words.
            own_.resize(round_up<std::size_t>(desc.size, 4));
        } catch (const std::bad_alloc&) {
            fail(ErrorCode::out_of_memory, "there is no memory for {}", desc.name);
        }
        region_.data = own_.data();
    }

    void clear() override {
        shared_.stream.push([this] { std::memset(region_.data, 0, region_.size); });
    }

    std::uint64_t create_texture(const Sampler& hardware, const FormatInfo& format) override {
        if (region_.data != nullptr) views_.emplace_back(region_, format);
        textures_.push_back({++shared_.last_handle, TextureState(views_.back(), hardware)});
        return shared_.last_handle;
    }

    std::uint64_t create_surface(std::uint32_t level) override {
        surfaces_.push_back({++shared_.last_handle, {&views_.front(), level}});
        return shared_.last_handle;
    }

    [[nodiscard]] std::uint64_t address() const override { return region_.address; }

    void read(std::span<std::byte> to) override {
        shared_.wait();
        if (region_.data != nullptr) {
            std::memcpy(to.data(), region_.data, to.size());
            return;
        }
        const ImageMemory& image = views_.front();
        for (std::uint32_t level = 0; level < image.levels; ++level) {
            const std::size_t row = std::size_t{image.size[0][level]} * image.format->texel_bytes();
            for (std::size_t slice = 0; slice < image.slices(level); ++slice) {
                for (std::size_t y = 0; y < image.size[1][level]; ++y, to = to.subspan(row)) {
                    std::memcpy(to.data(),
                                image.data + image.offset[level] + slice * image.slice_pitch[level] +
                                    y * image.row_pitch[level],
                                row);
                }
            }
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

    void write(std::size_t variable, std::span<const std::byte> from) override {
        shared_.stream.push([to = loaded_.variable(variable), bytes = std::vector(from.begin(), from.end())] {
            std::ranges::copy(bytes, to.begin());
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

    void launch(const LaunchRequest& request) override {
        const auto& kernel = dynamic_cast<const CpuKernel&>(request.kernel);
        Launch launch{kernel.program, request.config,       {request.arguments.begin(), request.arguments.end()}, {},
                      timeout_,       machine_.interrupts()};
        launch.checked = checked_;
        launch.print = std::cref(print_);
        check_shared_memory(launch);
        for (const Binding& binding : request.resources)
            dynamic_cast<Resource&>(*binding.resource).bind(launch.bindings, binding.writable);
        for (std::size_t i = 0; i < request.samplers.size(); ++i)
            launch.bindings.samplers.push_back({sampler_handle(i), request.samplers[i]});
        kernel.module.bind(launch.bindings);
        if (!open_) open_ = std::make_shared<std::exception_ptr>();
        // After a fault the rest of the pass is skipped, and the next pass starts afresh.
        shared_.stream.push([this, fault = open_, launch = std::move(launch)]() mutable {
            try {
                if (!*fault) machine_.run(launch);
            } catch (...) {
                *fault = std::current_exception();
            }
        });
    }

    std::uint64_t end_pass() override {
        // A pass with no launch has no task of its own, and must not report the fault of the one before it.
        passes_[++last_pass_] = {shared_.stream.last(), std::exchange(open_, nullptr)};
        return last_pass_;
    }

    bool finished(std::uint64_t pass, std::chrono::duration<double> patience) override {
        const auto found = passes_.find(pass);
        if (found == passes_.end()) return true;
        // Every launch has its own time-out, and a better message for it than a wait could give.
        while (!shared_.stream.wait(found->second.last_task, patience)) {
            if (patience < timeout_) return false;
        }
        const std::shared_ptr<std::exception_ptr> fault = found->second.fault;
        passes_.erase(found);
        if (fault && *fault) std::rethrow_exception(*fault);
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
        std::uint64_t last_task = 0;
        std::shared_ptr<std::exception_ptr> fault;
    };

    static void check_shared_memory(const Launch& launch) {
        constexpr std::uint64_t most = 227UL << 10;  // The most that any NVIDIA GPU gives a block.
        const std::uint64_t wanted = std::uint64_t{launch.program->shared_bytes} + launch.config.shared_bytes;
        if (wanted <= most) return;
        fail(ErrorCode::invalid_argument, "kernel '{}' asks for {} bytes of shared memory; a block can have {}",
             launch.program->name, wanted, most);
    }

    Machine machine_;
    std::chrono::duration<double> timeout_;
    bool checked_;
    std::function<void(std::string_view)> print_;
    std::shared_ptr<std::exception_ptr> open_;
    std::uint64_t last_pass_ = 0;
    std::map<std::uint64_t, PassEnd> passes_;
    Shared shared_;
};

}  // namespace

std::unique_ptr<Executor> make_executor(const ContextOptions& options) {
    return std::make_unique<CpuExecutor>(options);
}

}  // namespace texelink::cpu
