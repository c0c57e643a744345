#include "stage/stage.hpp"

#include <algorithm>

#include "support/assets.hpp"
#include "support/stopwatch.hpp"
#include "support/text.hpp"
#include "texelink/io/image_file.hpp"

namespace texelink::gallery {
namespace {

constexpr double slow_milliseconds = 60;

}  // namespace

Image& Stage::image(const ImageDesc& desc) {
    Image& image = images_[desc.name];
    if (!image || to_string(image.desc()) != to_string(desc)) {
        image = context_.create_image(desc);
        forget();
    }
    if (desc.format != VK_FORMAT_D32_SFLOAT) list(image);
    return image;
}

const Image& Stage::load(const std::string& file, VkFormat format, Transport transport) {
    return keep(file, [&] {
        const HostImage plain = read_image(asset_path(file), {.format = format});
        const HostImage texels = convert_image(plain, {.levels = full_mip_count(plain.desc().extent)});
        ImageDesc desc = texels.desc();
        desc.transport = transport;
        desc.name = file;
        Image made = context_.create_image(desc);
        made.upload(texels);
        return made;
    });
}

const Image& Stage::asset(const std::string& file, VkFormat format) {
    const Image& image = load(file, format, Transport::automatic);
    list(image);
    return image;
}

void Stage::list(const Image& image) {
    if (std::ranges::find(listed_, &image) == listed_.end()) listed_.push_back(&image);
}

const Pipeline& Stage::pipeline(const PipelineDesc& desc) {
    return keep(fmt::format("{} {}", fmt::ptr(desc.vertex.data()), fmt::ptr(desc.fragment.data())),
                [&] { return Pipeline::create(context_, desc); });
}

const Kernel& Stage::kernel(const std::string& name) {
    Kernel& kernel = kernels_[name];
    if (!kernel) kernel = module_->kernel(name);
    return kernel;
}

void Stage::use(std::shared_ptr<const Module> module) {
    module_ = std::move(module);
    kernels_.clear();
    // What Vulkan alone drew still holds.
    std::erase_if(keys_, [&](const auto& entry) {
        return !last_times_.contains(entry.first) || last_times_[entry.first].kernels;
    });
}

void Stage::begin(bool hurry, std::vector<Capture>* captures, std::string captured) {
    report = {};
    listed_.clear();
    hurry_ = hurry;
    captures_ = captures;
    captured_ = std::move(captured);
    if (captures != nullptr) use(module_);
}

void Stage::timed(const std::string& name, bool kernels, const std::function<void(Frame&)>& record) {
    const Stopwatch watch;
    Frame frame = renderer_.begin_frame();
    record(frame);
    frame.submit();
    context_.wait();
    auto time = std::ranges::find(report.passes, name, &PassTime::name);
    if (time == report.passes.end()) time = report.passes.insert(time, {name, kernels});
    time->milliseconds += watch.milliseconds();
    last_times_[name] = *time;
}

void Stage::render(const std::string& name, const RenderTarget& target, const std::function<void(RenderPass&)>& draw) {
    timed(name, false, [&](Frame& frame) { frame.render(target, draw); });
}

void Stage::copy_depth(const std::string& name, const Image& source, const Image& target) {
    timed(name, false, [&](Frame& frame) { frame.copy_depth(source, target); });
}

void Stage::compute(const std::string& name, const std::vector<Use>& uses,
                    const std::function<void(ComputePass&)>& record) {
    const bool wanted = captures_ != nullptr && std::ranges::any_of(uses, [&](const Use& use) {
                            return use.write && use.image != nullptr && use.image->desc().name == captured_;
                        });
    const auto launch = [&](ComputePass& pass) {
        if (wanted) pass.capture_all(*captures_);
        record(pass);
    };
    timed(name, true, [&](Frame& frame) { frame.compute(uses, launch, name); });
}

void Stage::clear(const Image& image) {
    renderer_.begin_frame().render({.color = &image, .clear = {{0.0075F, 0.008F, 0.0105F, 1}}}, [](RenderPass&) {});
}

bool Stage::stale(const std::string& name, const Key& key) {
    const auto [entry, fresh] = keys_.emplace(name, key);
    if (fresh || std::exchange(entry->second, key) != key) return true;
    if (last_times_.contains(name)) report.passes.emplace_back(last_times_[name]).reused = true;
    return false;
}

// NOLINTBEGIN(bugprone-return-const-ref-from-parameter): the stage owns the image.
const Image& Stage::refresh(const std::string& name, const Key& key, const Image& image,
                            const std::function<void(const Image&)>& draw) {
    if (!stale(name, key)) return image;
    if (!hurry_ || !slow_[name]) {
        const Stopwatch watch;
        draw(image);
        slow_[name] = watch.milliseconds() > slow_milliseconds;
        return image;
    }
    // NOLINTEND(bugprone-return-const-ref-from-parameter)
    keys_.erase(name);
    ImageDesc desc = image.desc();
    desc.extent = desc.level_extent(1);
    Image& small = images_[name + " draft"];
    if (!small || small.extent() != desc.extent) small = context_.create_image(desc);
    report.draft = true;
    draw(small);
    return small;
}

}  // namespace texelink::gallery
