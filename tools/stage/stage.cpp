#include "stage/stage.hpp"

#include <algorithm>

#include "support/assets.hpp"
#include "support/text.hpp"
#include "texelink/io/image_file.hpp"

namespace texelink::stage {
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

void Stage::list(const Buffer& buffer, NumberType element, std::vector<std::size_t> shape) {
    listed_buffers_.emplace_back(&buffer,
                                 inspector::BufferInfo{buffer.desc().name, buffer.size(), element, std::move(shape)});
}

const Pipeline& Stage::pipeline(const PipelineDesc& desc) {
    return keep(fmt::format("{} {}", fmt::ptr(desc.vertex.data()), fmt::ptr(desc.fragment.data())),
                [&] { return Pipeline::create(context_, desc); });
}

const Kernel& Stage::kernel(const std::string& name) {
    Kernel& kernel = kernels_[name];
    if (!kernel) kernel = module().kernel(name);
    return kernel;
}

bool Stage::stale(const std::string& step, const Key& key) {
    Step& known = steps_[step];
    if (known.key != key) {
        known.key = key;
        return true;
    }
    report.passes.push_back(
        {.name = step, .kernels = known.kernels, .milliseconds = known.milliseconds, .reused = true});
    return false;
}

const Image& Stage::full_or_draft(const std::string& step, const Image& image) {
    Step& known = steps_[step];
    if (!hurry_ || !known.slow) return image;  // NOLINT(bugprone-return-const-ref-from-parameter): the stage owns it.
    known.key.reset();
    known.drafted = true;
    report.draft = true;
    ImageDesc desc = image.desc();
    desc.extent = desc.level_extent(1);
    Image& small = images_[step + " draft"];
    if (!small || small.extent() != desc.extent) small = context_.create_image(desc);
    return small;
}

void Stage::use(std::shared_ptr<const Program> program) {
    program_ = std::move(program);
    kernels_.clear();
    forget_kernels();
}

void Stage::begin(bool hurry) {
    report = {};
    inputs.clear();
    outputs.clear();
    listed_.clear();
    listed_buffers_.clear();
    hurry_ = hurry;
    for (auto& [name, step] : steps_) step.drafted = false;
}

void Stage::end() {
    for (const MarkedTime& mark : renderer_.times()) {
        Step& step = steps_[mark.name];
        auto time = std::ranges::find(report.passes, mark.name, &inspector::PassTime::name);
        if (time == report.passes.end()) time = report.passes.insert(time, {mark.name, step.kernels});
        time->milliseconds += mark.milliseconds;
        step.milliseconds = time->milliseconds;
        if (!step.drafted) step.slow = step.milliseconds > slow_milliseconds;
    }
}

void Stage::forget() {
    for (auto& [name, step] : steps_) step.key.reset();
}

void Stage::forget_kernels() {
    for (auto& [name, step] : steps_) {
        if (step.kernels) step.key.reset();
    }
}

}  // namespace texelink::stage
