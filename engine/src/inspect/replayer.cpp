#include "texelink/replayer.hpp"

#include <algorithm>

#include "base/cuda_memory_layout.hpp"
#include "base/fail.hpp"
#include "base/sampler_rules.hpp"
#include "base/shapes.hpp"
#include "inspect/device_replay.hpp"
#include "inspect/kernel_swap.hpp"
#include "inspect/replay.hpp"

namespace texelink {
namespace {

using Bytes = std::vector<std::byte>;
using Kind = CapturedResource::Kind;

CudaMemoryDesc rows_of(const CapturedResource& memory) {
    return {.pitch = memory.pitch, .format = memory.desc.format, .extent = memory.desc.extent};
}

void change_samplers(std::vector<Capture::TextureEntry>& entries, const StepChanges& changes, Geometry geometry) {
    for (Capture::TextureEntry& entry : entries) {
        const auto change = std::ranges::find(changes.samplers, entry.handle, &Capture::TextureEntry::handle);
        if (change == changes.samplers.end()) continue;
        validate(change->sampler, geometry);
        entry.sampler = change->sampler;
    }
}

/// A launch, and for each of its entries the place of its resource in the pass.
struct Prepared {
    Capture launch;
    std::vector<std::size_t> images;
    std::vector<std::size_t> buffers;
    std::vector<std::size_t> variables;
};

void drop_nameless_variables(Prepared& prepared) {
    std::vector<Capture::VariableEntry>& variables = prepared.launch.variables;
    for (std::size_t i = variables.size(); i-- > 0;) {
        if (!variables[i].name.empty()) continue;
        variables.erase(variables.begin() + static_cast<std::ptrdiff_t>(i));
        prepared.variables.erase(prepared.variables.begin() + static_cast<std::ptrdiff_t>(i));
    }
}

ResourceBytes take_results(const CapturedPass& pass, Prepared& prepared) {
    ResourceBytes results;
    Capture& launch = prepared.launch;
    for (std::size_t i = 0; i < launch.images.size(); ++i) {
        const std::span<const std::byte> bytes = launch.images[i].contents.bytes();
        if (launch.images[i].writable)
            results[prepared.images[i]] = std::make_shared<Bytes>(bytes.begin(), bytes.end());
    }
    for (std::size_t i = 0; i < launch.buffers.size(); ++i) {
        const CapturedResource& resource = pass.resources[prepared.buffers[i]];
        if (!resource.writable) continue;
        Bytes bytes = std::move(launch.buffers[i].contents);
        if (resource.kind == Kind::memory) {
            const Bytes rows = std::exchange(bytes, Bytes(resource.size));
            copy_texels(resource.desc, rows.data(), pitched_layouts(rows_of(resource)), bytes.data(),
                        packed_layouts(resource.desc));
        }
        results[prepared.buffers[i]] = std::make_shared<Bytes>(std::move(bytes));
    }
    for (std::size_t i = 0; i < launch.variables.size(); ++i) {
        if (pass.resources[prepared.variables[i]].writable)
            results[prepared.variables[i]] = std::make_shared<Bytes>(std::move(launch.variables[i].contents));
    }
    return results;
}

}  // namespace

class Replayer::State {
public:
    State(const CaptureFile& opened, const ContextOptions& options)
        : file(opened), machine(options.cpu_threads), timeout_(options.timeout), checked_(options.checked) {
        if (options.executor == ExecutorKind::cuda) gpu_ = Context::create(options);
    }

    const CaptureFile& file;
    inspect::KernelSwap swap;
    cpu::Machine machine;

    Prepared prepare(const CapturedPass& pass, std::size_t index, const StepChanges& changes) {
        const CapturedStep& step = pass.steps.at(index);
        if (step.kind != CapturedStep::Kind::launch) fail(ErrorCode::invalid_argument, "{} is no launch", step.name);
        const Bytes text = file.read(pass.modules[step.module].ptx);
        Prepared prepared;
        prepared.launch = {.ptx = {reinterpret_cast<const char*>(text.data()), text.size()},
                           .module = pass.modules[step.module].name,
                           .kernel = step.symbol,
                           .config = step.config,
                           .arguments = changes.arguments.value_or(step.bytes),
                           .samplers = step.samplers};
        change_samplers(prepared.launch.samplers, changes, Geometry::d2);
        for (std::size_t r = 0; r < pass.resources.size(); ++r) {
            const CapturedResource& resource = pass.resources[r];
            if (resource.versions.empty())
                fail(ErrorCode::unsupported, "the contents of '{}' were not recorded", resource.name);
            if (resource.at(index) != nullptr && (resource.kind != Kind::variable || resource.module == step.module))
                add_resource(pass, index, r, changes, prepared);
        }
        spare_images_.clear();
        if (swap.has(step)) swap.apply(step, prepared.launch);
        drop_nameless_variables(prepared);
        return prepared;
    }

    ResourceBytes run_launch(const CapturedPass& pass, std::size_t index, const StepChanges& changes) {
        const std::uint64_t interrupts = machine.interrupts();
        Prepared prepared = prepare(pass, index, changes);
        if (gpu_) {
            inspect::replay_on(*gpu_, prepared.launch);
        } else {
            cpu::Replay replay(prepared.launch, timeout_);
            replay.launch.interrupts = interrupts;
            replay.launch.checked = checked_ || pass.checked;
            machine.run(replay.launch);
            replay.copy_results(prepared.launch);
        }
        ResourceBytes results = take_results(pass, prepared);
        for (std::size_t i = 0; i < prepared.images.size(); ++i) {
            const std::size_t r = prepared.images[i];
            if (prepared.launch.images[i].writable || changes.contents.contains(r)) continue;
            spare_images_.push_back({*pass.resources[r].at(index), std::move(prepared.launch.images[i].contents)});
        }
        return results;
    }

    [[nodiscard]] ResourceBytes run_copy(const CapturedPass& pass, std::size_t index,
                                         const StepChanges& changes) const {
        const CapturedStep& step = pass.steps[index];
        const Bytes from = contents(pass, index, step.from.resource, changes);
        Bytes to = contents(pass, index, step.to.resource, changes);
        std::ranges::copy(std::span(from).subspan(step.from.offset, step.copied),
                          std::span(to).subspan(step.to.offset).begin());
        return {{step.to.resource, std::make_shared<Bytes>(std::move(to))}};
    }

private:
    /// An image that the last launch only read, and that the next is likely to have too.
    struct SpareImage {
        StoredBytes stored;
        HostImage contents;
    };

    [[nodiscard]] Bytes contents(const CapturedPass& pass, std::size_t step, std::size_t r,
                                 const StepChanges& changes) const {
        const CapturedResource& resource = pass.resources[r];
        const auto given = changes.contents.find(r);
        if (given == changes.contents.end()) return file.read(*resource.at(step));
        if (given->second->size() != resource.size) {
            fail(ErrorCode::invalid_argument, "'{}' has {} bytes, not {}", resource.name, resource.size,
                 given->second->size());
        }
        return *given->second;
    }

    HostImage image(const CapturedPass& pass, std::size_t step, std::size_t r, const StepChanges& changes) {
        const CapturedResource& resource = pass.resources[r];
        const auto spare = std::ranges::find_if(spare_images_, [&](const SpareImage& one) {
            const ImageDesc& desc = one.contents.desc();
            return one.stored == *resource.at(step) && desc.name == resource.name &&
                   to_string(desc) == to_string(resource.desc);
        });
        if (spare == spare_images_.end() || changes.contents.contains(r))
            return {resource.desc, contents(pass, step, r, changes)};
        HostImage taken = std::move(spare->contents);
        spare_images_.erase(spare);
        return taken;
    }

    void add_resource(const CapturedPass& pass, std::size_t step, std::size_t r, const StepChanges& changes,
                      Prepared& prepared) {
        const CapturedResource& resource = pass.resources[r];
        Capture& launch = prepared.launch;
        if (resource.kind == Kind::variable) {
            launch.variables.push_back({resource.symbol, contents(pass, step, r, changes)});
            prepared.variables.push_back(r);
            return;
        }
        if (resource.is_image()) {
            launch.images.push_back({.contents = image(pass, step, r, changes),
                                     .writable = resource.writable && resource.kind == Kind::image,
                                     .textures = resource.textures,
                                     .surfaces = resource.surfaces});
            change_samplers(launch.images.back().textures, changes, geometry_of(resource.desc.shape));
            prepared.images.push_back(r);
        }
        if (resource.kind == Kind::image) return;
        Bytes bytes;
        if (resource.kind == Kind::memory) {
            bytes.resize(spanned_bytes(rows_of(resource)));
            copy_texels(resource.desc, launch.images.back().contents.bytes().data(), packed_layouts(resource.desc),
                        bytes.data(), pitched_layouts(rows_of(resource)));
        } else {
            bytes = contents(pass, step, r, changes);
        }
        launch.buffers.push_back(
            {resource.name, std::move(bytes), resource.writable, resource.address, resource.linear_textures});
        prepared.buffers.push_back(r);
    }

    std::chrono::duration<double> timeout_;
    bool checked_;
    std::optional<Context> gpu_;
    std::vector<SpareImage> spare_images_;
};

Replayer::Replayer(const CaptureFile& file, const ContextOptions& options) {
    if (!(options.timeout.count() > 0))
        fail(ErrorCode::invalid_argument, "the time-out must be positive, not {} s", options.timeout.count());
    if (options.cpu_threads > 4096)
        fail(ErrorCode::invalid_argument, "cpu_threads is {}; 4096 is the most", options.cpu_threads);
    ContextOptions bounded = options;
    bounded.timeout = std::min<std::chrono::duration<double>>(options.timeout, std::chrono::years(1));
    state_ = std::make_unique<State>(file, bounded);
}

Replayer::~Replayer() = default;

void Replayer::replace_kernels(const std::vector<std::pair<std::string, std::string>>& modules) {
    state_->swap = inspect::KernelSwap(state_->file, modules);
}

bool Replayer::is_replaced(const CapturedStep& step) const { return state_->swap.has(step); }

Capture Replayer::launch(const CapturedPass& pass, std::size_t step, const StepChanges& changes) {
    return state_->prepare(pass, step, changes).launch;
}

ResourceBytes Replayer::run(const CapturedPass& pass, std::size_t step, const StepChanges& changes) {
    if (pass.steps.at(step).kind == CapturedStep::Kind::copy) return state_->run_copy(pass, step, changes);
    return state_->run_launch(pass, step, changes);
}

void Replayer::interrupt() { state_->machine.interrupt(); }

}  // namespace texelink
