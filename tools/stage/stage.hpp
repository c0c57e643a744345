#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "inspector/source.hpp"
#include "texelink/render/renderer.hpp"

namespace texelink::stage {

/// A module, with the text that it was loaded from.
struct Program {
    Module module;
    std::string ptx;
};

/// Keeps a sample's objects from one picture to the next, so that a sample is one function, and carries its report.
/// It records nothing: the sample does that, in a Frame.
///
/// A step is what follows a Frame::mark(). Its passes of kernels, and stale(), must be given the mark's name.
class Stage {
public:
    /// The numbers that a step's result depends on.
    using Key = std::vector<double>;

    explicit Stage(Context& context) : context_(context), renderer_(Renderer::create(context)) {}

    [[nodiscard]] Context& context() const { return context_; }
    [[nodiscard]] Renderer& renderer() { return renderer_; }
    inspector::Report report;
    /// The names of listed images and buffers, for a sample that wants thumbnails of what it reads and writes.
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;

    // Objects. Each is made on first use. Those that are asked for during a picture are the ones the inspector lists.
    /// Known by its name, and made anew if the rest changes.
    Image& image(const ImageDesc& desc);
    /// The 8-bit sRGB image that is shown first.
    const Image& picture(Extent size) {
        return image({.format = VK_FORMAT_R8G8B8A8_SRGB, .extent = size, .name = "picture"});
    }
    /// A file from the assets, with all its mips: shared and listed, or for Vulkan alone.
    const Image& asset(const std::string& file, VkFormat format);
    const Image& texture(const std::string& file, VkFormat format) { return load(file, format, Transport::none); }
    void list(const Image& image);
    /// It is shown as a tensor, and its name must be no other's.
    void list(const Buffer& buffer, NumberType element = {}, std::vector<std::size_t> shape = {});
    const Pipeline& pipeline(const PipelineDesc& desc);
    [[nodiscard]] const Module& module() const { return program_->module; }
    [[nodiscard]] const std::string& ptx() const { return program_->ptx; }
    const Kernel& kernel(const std::string& name);
    template <class Make>
    auto& keep(const std::string& name, Make make) {
        std::shared_ptr<void>& kept = kept_[name];
        if (!kept) kept = std::shared_ptr<decltype(make())>(new auto(make()));
        return *static_cast<decltype(make())*>(kept.get());
    }

    // Results.
    /// Whether a step must run again: the key has changed since it last did.
    bool stale(const std::string& step, const Key& key);
    /// What a stale step should fill: `image`, or where that was slow and someone is waiting, a stand-in of half the
    /// size. The report is then a draft, and the step stays stale.
    const Image& full_or_draft(const std::string& step, const Image& image);

    // For whoever runs the sample.
    void use(std::shared_ptr<const Program> program);
    void begin(bool hurry);
    void note_kernels(const std::string& step) { steps_[step].kernels = true; }
    /// Waits for the sample's frame, and adds its times to the report.
    void end();
    /// These make steps run again: all of them, or those with kernels.
    void forget();
    void forget_kernels();
    [[nodiscard]] const std::vector<const Image*>& listed() const { return listed_; }
    using ListedBuffer = std::pair<const Buffer*, inspector::BufferInfo>;
    [[nodiscard]] const std::vector<ListedBuffer>& listed_buffers() const { return listed_buffers_; }

private:
    struct Step {
        std::optional<Key> key;  ///< Empty if its result does not hold.
        bool kernels = false;
        double milliseconds = 0;
        bool drafted = false;  ///< In this picture.
        bool slow = false;     ///< When it last ran in full.
    };

    const Image& load(const std::string& file, VkFormat format, Transport transport);

    Context& context_;
    Renderer renderer_;
    std::shared_ptr<const Program> program_;
    std::map<std::string, Kernel> kernels_;
    std::map<std::string, Image> images_;
    std::map<std::string, std::shared_ptr<void>> kept_;
    std::vector<const Image*> listed_;
    std::vector<ListedBuffer> listed_buffers_;
    std::map<std::string, Step> steps_;
    bool hurry_ = false;
};

}  // namespace texelink::stage
