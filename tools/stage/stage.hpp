#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "gallery/tile.cuh"
#include "inspector/report.hpp"
#include "texelink/render/renderer.hpp"

namespace texelink::gallery {

/// What a sample draws with. It keeps objects from one picture to the next, so that a sample is one function; and it
/// passes render() and compute() on to a Frame, timing each and capturing launches for the inspector.
class Stage {
public:
    /// The numbers that a step's result depends on.
    using Key = std::vector<double>;

    explicit Stage(Context& context) : context_(context), renderer_(Renderer::create(context)) {}

    [[nodiscard]] Context& context() const { return context_; }
    Report report;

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
    const Pipeline& pipeline(const PipelineDesc& desc);
    [[nodiscard]] const Module& module() const { return *module_; }
    const Kernel& kernel(const std::string& name);
    template <class Make>
    auto& keep(const std::string& name, Make make) {
        std::shared_ptr<void>& kept = kept_[name];
        if (!kept) kept = std::shared_ptr<decltype(make())>(new auto(make()));
        return *static_cast<decltype(make())*>(kept.get());
    }

    // Steps.
    void render(const std::string& name, const RenderTarget& target, const std::function<void(RenderPass&)>& draw);
    void copy_depth(const std::string& name, const Image& source, const Image& target);
    void compute(const std::string& name, const std::vector<Use>& uses,
                 const std::function<void(ComputePass&)>& record);
    /// Fills an image with the backdrop's colour.
    void clear(const Image& image);
    void label(Tile tile, std::string text) { report.labels.push_back({tile.x, tile.y, std::move(text)}); }

    /// Whether a step must run again: the key has changed since it last did.
    bool stale(const std::string& name, const Key& key);
    /// Has `draw` fill `image` if the key has changed, and returns it. Where that was slow and someone is waiting, it
    /// fills and returns a stand-in of half the size, and marks the report as a draft.
    const Image& refresh(const std::string& name, const Key& key, const Image& image,
                         const std::function<void(const Image&)>& draw);

    // For the viewer.
    void use(std::shared_ptr<const Module> module);
    /// `captures`, if given, receives the launches of each pass that writes the image `captured`.
    void begin(bool hurry, std::vector<Capture>* captures = nullptr, std::string captured = {});
    /// Makes every step run again.
    void forget() { keys_.clear(); }
    [[nodiscard]] const std::vector<const Image*>& listed() const { return listed_; }

private:
    const Image& load(const std::string& file, VkFormat format, Transport transport);
    void timed(const std::string& name, bool kernels, const std::function<void(Frame&)>& record);

    Context& context_;
    Renderer renderer_;
    std::shared_ptr<const Module> module_;
    std::map<std::string, Kernel> kernels_;
    std::map<std::string, Image> images_;
    std::map<std::string, std::shared_ptr<void>> kept_;
    std::vector<const Image*> listed_;
    std::map<std::string, Key> keys_;
    std::map<std::string, PassTime> last_times_;
    std::map<std::string, bool> slow_;
    bool hurry_ = false;
    std::vector<Capture>* captures_ = nullptr;
    std::string captured_;
};

}  // namespace texelink::gallery
