// A replay on a GPU. It uses the executor alone, so Vulkan's formats do not limit it, and it is no pass to be captured.

#include "inspect/device_replay.hpp"

#include <algorithm>
#include <cstring>

#include "base/fail.hpp"
#include "base/sampler_rules.hpp"
#include "base/shapes.hpp"
#include "inspect/aliases.hpp"
#include "inspect/handle_tables.hpp"
#include "interop/core.hpp"
#include "interop/module.hpp"
#include "ptx/depth_reference.hpp"
#include "ptx/reach.hpp"

namespace texelink::inspect {
namespace {

/// A buffer that lay at one address, and now lies at another.
struct Move {
    std::uint64_t from;
    std::uint64_t to;
    std::uint64_t size;
};

/// Takes each aligned word that points into one of the buffers, or just past it, for a pointer.
void move_pointers(std::span<std::byte> bytes, std::span<const Move> moves) {
    for (std::size_t at = 0; at + 8 <= bytes.size(); at += 8) {
        std::uint64_t word = 0;
        std::memcpy(&word, &bytes[at], 8);
        auto move = std::ranges::find_if(moves, [&](const Move& one) { return word - one.from < one.size; });
        if (move == moves.end())
            move = std::ranges::find_if(moves, [&](const Move& one) { return word - one.from == one.size; });
        if (move == moves.end()) continue;
        word += move->to - move->from;
        std::memcpy(&bytes[at], &word, 8);
    }
}

/// Whether the kernel could take a pointer from a buffer, or put one there.
bool moves_wide_integers(const ptx::Module& module, const ptx::Function& kernel) {
    for (const ptx::Function* function : ptx::reach_of(module, kernel).functions) {
        for (const ptx::Instruction& instruction : function->instructions) {
            const auto has = [&](std::string_view word) { return std::ranges::count(instruction.modifiers, word) > 0; };
            const bool is_access = instruction.opcode == "ld" || instruction.opcode == "st";
            const bool is_elsewhere = has("param") || has("const") || has("local") || has("shared");
            if (is_access && !is_elsewhere && (has("u64") || has("b64"))) return true;
        }
    }
    return false;
}

class DeviceReplay {
public:
    DeviceReplay(detail::Core& core, Capture& capture) : core_(core), executor_(*core.executor), capture_(capture) {}
    DeviceReplay(const DeviceReplay&) = delete;
    DeviceReplay& operator=(const DeviceReplay&) = delete;
    ~DeviceReplay() { executor_.drain(); }

    void run() {
        if (!capture_.samplers.empty())
            fail(ErrorCode::unsupported, "CUDA has no separate samplers, so replay this capture on cpu");
        for (const Capture::ImageEntry& image : capture_.images) add_image(image);
        for (const Capture::BufferEntry& buffer : capture_.buffers) add_buffer(buffer);

        const std::string text = with_handle_tables(capture_.ptx, capture_.module, textures_, surfaces_);
        parsed_ = std::make_shared<const ptx::Module>(ptx::parse(text, capture_.module));
        const ptx::Function& function = ptx::find_kernel(*parsed_, capture_.kernel);
        module_ = executor_.load(parsed_, text);
        kernel_ = module_->kernel(function);
        buffers_hold_pointers_ = moves_wide_integers(*parsed_, function);
        for (std::size_t i = 0; i < capture_.buffers.size(); ++i) {
            std::vector<std::byte> contents = capture_.buffers[i].contents;
            if (buffers_hold_pointers_) move_pointers(contents, there_);
            buffer(i).write(contents);
        }

        executor_.begin_pass();
        for (const Capture::VariableEntry& variable : capture_.variables) write_variable(variable);
        launch(function);
        if (!executor_.finished(executor_.end_pass(), core_.options.timeout))
            fail(ErrorCode::timeout, "still working after the time-out of {} s", core_.options.timeout.count());
        read_results();
    }

private:
    ExecutorResource& buffer(std::size_t index) { return *resources_[capture_.images.size() + index]; }

    ExecutorResource& keep(std::unique_ptr<ExecutorResource> resource, bool writable) {
        bindings_.push_back({resource.get(), writable});
        return *resources_.emplace_back(std::move(resource));
    }

    void add_image(const Capture::ImageEntry& image) {
        const ImageDesc& desc = image.contents.desc();
        const FormatInfo& format = format_info(desc.format);
        ExecutorResource& made = keep(executor_.attach(desc, {.transport = Transport::none}), image.writable);
        made.write(image.contents.bytes());
        for (const auto& [handle, sampler] : image.textures) {
            textures_[static_cast<std::uint32_t>(handle)] =
                made.create_texture(hardware_sampler(sampler, format, geometry_of(desc.shape)), format);
        }
        for (const auto& [handle, level] : image.surfaces)
            surfaces_[static_cast<std::uint32_t>(handle)] = made.create_surface(level);
    }

    void add_buffer(const Capture::BufferEntry& entry) {
        const BufferDesc desc{.size = entry.contents.size(), .transport = Transport::none, .name = entry.name};
        ExecutorResource& made = keep(executor_.attach(desc, {.transport = Transport::none}), entry.writable);
        there_.push_back({entry.address, made.address(), desc.size});
        back_.push_back({made.address(), entry.address, desc.size});
        for (const auto& [handle, texels, read_element] : entry.textures) {
            const FormatInfo& format = format_info(texels);
            const Sampler hardware = hardware_sampler({.read_element = read_element}, format, Geometry::buffer);
            textures_[static_cast<std::uint32_t>(handle)] = made.create_texture(hardware, format);
        }
    }

    /// Empty for one that the driver has dropped, or that begins with addresses, which only the driver knows.
    std::optional<std::size_t> find_settable(const Capture::VariableEntry& variable) {
        const std::size_t index = ptx::find_variable(*parsed_, variable.name);
        const ptx::Variable& declared = parsed_->variables[index];
        if (!declared.pointers.empty() || declared.size != variable.contents.size()) return std::nullopt;
        try {
            std::vector<std::byte> unused(declared.size);
            module_->read(index, unused);
        } catch (const Error& error) {
            if (error.code() != ErrorCode::unsupported) throw;
            return std::nullopt;
        }
        return index;
    }

    void write_variable(const Capture::VariableEntry& variable) {
        const std::optional<std::size_t> index = find_settable(variable);
        if (!index) return;
        std::vector<std::byte> contents = variable.contents;
        move_pointers(contents, there_);
        module_->write(*index, 0, contents);
    }

    void launch(const ptx::Function& function) {
        const ptx::Signature signature = ptx::signature_of(*parsed_, function);
        ptx::refuse_depth_references(*parsed_, function);
        ptx::check_launch(function, capture_.config);
        if (capture_.arguments.size() != signature.size) {
            fail(ErrorCode::invalid_argument, "kernel '{}' takes {} bytes of arguments, and the capture has {}",
                 signature.name, signature.size, capture_.arguments.size());
        }
        std::vector<std::byte> arguments = capture_.arguments;
        std::vector<std::size_t> offsets;
        for (const ptx::Parameter& parameter : signature.parameters) {
            offsets.push_back(parameter.offset);
            const bool is_narrow_numbers = parameter.number_size != 0 && parameter.number_size < 8;
            if (!is_narrow_numbers)
                move_pointers(std::span(arguments).subspan(parameter.offset, parameter.size), there_);
        }
        executor_.launch({*kernel_, capture_.config, arguments, offsets, bindings_, {}});
    }

    void read_results() {
        for (std::size_t i = 0; i < capture_.images.size(); ++i) {
            if (capture_.images[i].writable) resources_[i]->read(capture_.images[i].contents.bytes());
        }
        for (std::size_t i = 0; i < capture_.buffers.size(); ++i) {
            if (!capture_.buffers[i].writable) continue;
            buffer(i).read(capture_.buffers[i].contents);
            if (buffers_hold_pointers_) move_pointers(capture_.buffers[i].contents, back_);
        }
        for (Capture::VariableEntry& variable : capture_.variables) {
            const std::optional<std::size_t> index = find_settable(variable);
            if (!index) continue;
            module_->read(*index, variable.contents);
            move_pointers(variable.contents, back_);
        }
    }

    detail::Core& core_;
    Executor& executor_;
    Capture& capture_;
    std::vector<std::unique_ptr<ExecutorResource>> resources_;  ///< The images, and then the buffers.
    std::vector<Binding> bindings_;
    HandleTable textures_;
    HandleTable surfaces_;
    std::vector<Move> there_;
    std::vector<Move> back_;
    bool buffers_hold_pointers_ = false;
    std::shared_ptr<const ptx::Module> parsed_;
    std::unique_ptr<ExecutorModule> module_;
    std::unique_ptr<ExecutorKernel> kernel_;
};

}  // namespace

void replay_on(Context& context, Capture& capture) {
    detail::Core& core = *detail::Access::core(context);
    std::optional<BufferEntries> parts = join_aliases(capture.buffers);
    if (parts) capture.buffers.swap(*parts);
    core.on_executor([&] { DeviceReplay(core, capture).run(); });
    if (!parts) return;
    for (const Capture::BufferEntry& joined : capture.buffers) {
        for (Capture::BufferEntry& part : *parts) take_contents(part, joined.address, joined.contents);
    }
    capture.buffers = std::move(*parts);
}

}  // namespace texelink::inspect
