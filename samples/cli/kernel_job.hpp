#pragma once

#include <deque>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cli/spec.hpp"
#include "texelink/context.hpp"

namespace texelink::cli {

/// A kernel file and its arguments, as typed.
struct KernelCommand {
    std::string file;
    std::vector<std::string> arguments;
    std::string kernel;
    std::string grid;
    std::string block = "16,16";
    std::uint32_t shared_bytes = 0;
    std::vector<std::string> include_dirs;
    std::vector<std::string> defines;
    std::vector<std::string> symbols;
    std::string target = "sm_75";
};

bool is_kernel_file(const std::string& path);

/// That kernel loaded, with its images and buffers filled from their files.
class KernelJob {
public:
    KernelJob(Context& context, const KernelCommand& command);

    /// Returns when the launches are done.
    void run(std::uint32_t times = 1);
    /// Writes all outputs or none, and returns their paths.
    std::vector<std::string> save() const;

    [[nodiscard]] const Kernel& kernel() const { return kernel_; }
    [[nodiscard]] const LaunchConfig& config() const { return config_; }
    /// Null if there is no surf: argument.
    [[nodiscard]] const Image* first_surface() const { return first_surface_; }

private:
    struct Plain {
        std::vector<std::byte> bytes;
        Argument::Kind kind;
    };
    using Value = std::variant<Plain, Texture, Surface, DevicePointer, Sampler>;

    struct Output {
        std::string path;
        Use source;
    };

    static Argument argument_of(const Value& value);
    Value parse(const std::string& text);
    Value texture(const Spec& spec);
    Value surface(const Spec& spec);
    Value output_buffer(const Spec& spec);
    const Buffer& add_buffer(const std::string& name, std::span<const std::byte> bytes, std::size_t size);
    const Image& add_image(const std::string& name, const HostImage& contents);
    void add_output(const std::string& path, Use source);

    Context& context_;
    Module module_;
    Kernel kernel_;
    LaunchConfig config_;
    std::deque<Image> images_;
    std::deque<Buffer> buffers_;
    std::vector<Use> uses_;
    std::vector<Value> arguments_;
    std::vector<std::pair<std::string, Value>> symbols_;
    std::vector<Output> outputs_;
    const Image* first_surface_ = nullptr;
    std::uint32_t first_level_ = 0;
};

}  // namespace texelink::cli
