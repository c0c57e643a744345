#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cli/buffer_file.hpp"
#include "cli/kernel_command.hpp"
#include "texelink/context.hpp"
#include "texelink/io/files.hpp"

namespace texelink::cli {

/// A kernel's arguments, with its images and buffers filled from their files.
class KernelJob {
public:
    /// `kernel` decides what the arguments leave open, such as the format of a surface.
    KernelJob(Context& context, const KernelCommand& command, const Kernel& kernel);

    [[nodiscard]] const std::vector<Use>& uses() const { return uses_; }
    void set_symbols(ComputePass& pass, const Module& module) const;
    void launch(ComputePass& pass, const Kernel& kernel) const;
    /// Throws if an output could not be written, or would replace an input that is not its own from=.
    void check_outputs(const KernelCommand& command) const;
    /// Adds the outputs to `files`, and returns their paths.
    Keys save(OutputFiles& files) const;

    /// The first call notes what kernels may write, and each later one puts that back.
    void restore();
    // `index` counts the arguments, then the symbols.
    void set_number(std::size_t index, const std::string& text) { value(index) = parse(text, {}); }
    void set_sampler(std::size_t index, const Sampler& sampler);

    [[nodiscard]] const LaunchConfig& config() const { return config_; }
    [[nodiscard]] const std::deque<Image>& images() const { return images_; }
    [[nodiscard]] const std::deque<Buffer>& buffers() const { return buffers_; }
    /// What is known of the contents of one of those.
    [[nodiscard]] const BufferForm& form(std::size_t buffer) const { return forms_.at(buffer); }
    /// Whether an image or a buffer is a surf: or an out: argument.
    [[nodiscard]] bool is_output(const void* resource) const;
    /// The image of a tex: argument or symbol, or else null.
    [[nodiscard]] const Image* sampled_image(std::size_t index);
    /// Null if there is no surf: argument.
    [[nodiscard]] const Image* first_surface() const { return first_surface_; }
    [[nodiscard]] std::uint32_t first_level() const { return first_level_; }

private:
    struct Plain {
        std::vector<std::byte> bytes;
        Argument::Kind kind;
        std::size_t number_size = 0;
    };
    struct SurfaceArray {
        const Image* image;
    };
    using Value = std::variant<Plain, Texture, Surface, SurfaceArray, DevicePointer, Sampler>;

    struct Output {
        std::string path;
        Use source;
        bool in_place = false;  ///< Whether it starts from the file that it replaces.
        std::string loss_at_start{};
        std::optional<TensorLayout> axes{};
        BufferForm form{};  ///< Of a buffer.
    };

    /// The result refers to `value`, or for a SurfaceArray to a new element of `tables`.
    static Argument argument_of(ComputePass& pass, const Value& value, std::deque<DevicePointer>& tables);
    Value& value(std::size_t index) {
        return index < arguments_.size() ? arguments_[index] : symbols_[index - arguments_.size()].second;
    }
    Value parse(const std::string& text, const ParameterInfo& parameter);
    Value texture(const Spec& spec);
    Value row_texture(Spec spec);
    Value surface(const Spec& spec, const ParameterInfo& parameter);
    const Image& blank_surface(const Spec& spec, const ParameterInfo& parameter);
    const Image& continued_surface(const Spec& spec, const Spec& start, const ParameterInfo& parameter,
                                   std::string& loss);
    Value output_buffer(const Spec& spec, const ParameterInfo& parameter);
    const Buffer& add_buffer(const std::string& name, std::span<const std::byte> bytes, std::size_t size,
                             BufferForm form, NumberType pointee = {});
    /// The same file may be given twice, and the inspector knows images and buffers by name.
    [[nodiscard]] std::string unused_name(const std::string& name) const;
    const Image& add_image(const std::string& name, const HostImage& contents);
    Image& add_image(const std::string& name, ImageDesc desc);
    const Image& add_input(const Spec& spec);

    Context& context_;
    LaunchConfig config_;
    bool has_grid_ = false;
    std::deque<Image> images_;
    std::deque<Buffer> buffers_;
    std::vector<BufferForm> forms_;
    std::vector<Use> uses_;
    std::vector<Value> arguments_;
    std::vector<std::pair<std::string, Value>> symbols_;
    std::vector<Output> outputs_;
    std::vector<VkFormat> input_formats_;
    std::map<std::uint64_t, const Image*> textured_;  ///< By the handle of each texture.
    std::vector<std::function<void()>> restorers_;
    const Image* first_surface_ = nullptr;
    std::uint32_t first_level_ = 0;
};

}  // namespace texelink::cli
