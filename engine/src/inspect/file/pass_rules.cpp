// What must hold of a pass that comes from a file, so that nothing which uses it need check again.

#include <algorithm>
#include <set>

#include "base/bits.hpp"
#include "base/fail.hpp"
#include "base/sampler_rules.hpp"
#include "base/shapes.hpp"
#include "inspect/file/blocks.hpp"
#include "inspect/file/pass_record.hpp"

namespace texelink::inspect {
namespace {

using Kind = CapturedResource::Kind;

void require(bool holds, std::string_view complaint) {
    if (!holds) fail(ErrorCode::file, "{}", complaint);
}

bool fits(std::uint64_t offset, std::uint64_t size, std::uint64_t room) {
    return size <= room && offset <= room - size;
}

void validate_stored(const StoredBytes& stored) {
    require(stored.size <= max_resource_bytes, "some contents are too large");
    require(stored.blocks.size() == divide_up<std::uint64_t>(stored.size, piece_bytes),
            "some contents have the wrong number of blocks");
}

void validate_image(const CapturedResource& image) {
    const FormatInfo& format = format_info(image.desc.format);
    texelink::validate(image.desc);
    require(image.size == image.desc.packed_size(), "an image has the wrong size");
    for (const auto& [handle, sampler] : image.textures) texelink::validate(sampler, geometry_of(image.desc.shape));
    for (const auto& [handle, level] : image.surfaces) require(level < image.desc.levels, "a surface has no level");
    if (image.kind != Kind::memory) return;
    const auto [width, height, depth] = image.desc.extent;
    require(image.desc.shape == Shape::d2 && image.desc.levels == 1, "CUDA memory is not a plain image");
    require(image.pitch >= std::uint64_t{width} * format.texel_bytes() && image.pitch <= max_resource_bytes &&
                image.pitch * (height - 1) <= max_resource_bytes,
            "CUDA memory has a wrong pitch");
}

void validate_resource(const CapturedResource& resource, const CapturedPass& pass) {
    require(resource.size > 0 && resource.size <= max_resource_bytes, "a resource has a wrong size");
    require(resource.address < 1ULL << 63, "a buffer has a wrong address");
    require(resource.kind != Kind::variable || resource.module < pass.modules.size(), "a variable has no module");
    require(resource.is_image() || resource.textures.size() + resource.surfaces.size() == 0,
            "a buffer has an image's handles");
    if (resource.is_image()) validate_image(resource);
    for (const Capture::LinearTextureEntry& texture : resource.linear_textures)
        require(format_info(texture.format).texel_bytes() <= resource.size, "a buffer's texture has no texel");
    std::size_t earliest = 0;
    for (const auto& [steps_done, stored] : resource.versions) {
        require(steps_done >= earliest && steps_done <= pass.steps.size(), "a resource's versions are out of order");
        require(stored.size == resource.size, "a resource's contents have the wrong size");
        validate_stored(stored);
        earliest = steps_done + 1;
    }
}

void validate_argument(const CapturedArgument& argument, const CapturedStep& step, const CapturedPass& pass) {
    using ArgumentKind = CapturedArgument::Kind;
    const NumberType number = argument.number;
    require(fits(argument.offset, argument.size, step.bytes.size()), "an argument lies outside its launch");
    require(!argument.resource || *argument.resource < pass.resources.size(), "an argument has no resource");
    require(number.size <= 8 && number.count > 0 && (number.size == 0 || std::has_single_bit(number.size)),
            "an argument has a wrong type");
    const bool is_number = argument.kind == ArgumentKind::number;
    require(!is_number || (number.size > 0 && std::uint64_t{number.size} * number.count == argument.size),
            "a number has the wrong size");
    require(is_number || argument.kind == ArgumentKind::bytes || argument.size >= 8, "a handle is too small");
}

void validate_step(const CapturedPass& pass, std::size_t index) {
    const CapturedStep& step = pass.steps[index];
    require(step.kind != CapturedStep::Kind::launch || step.module < pass.modules.size(), "a launch has no module");
    std::size_t end = 0;
    for (const CapturedArgument& argument : step.arguments) {
        validate_argument(argument, step, pass);
        require(argument.offset >= end, "two arguments overlap");
        end = argument.offset + argument.size;
    }
    for (const auto& [handle, sampler] : step.samplers) texelink::validate(sampler, Geometry::d2);
    if (step.kind != CapturedStep::Kind::copy) return;
    for (const auto& [resource, offset] : {step.from, step.to}) {
        require(resource < pass.resources.size() && pass.resources[resource].at(index) != nullptr,
                "a copy has no resource");
        require(fits(offset, step.copied, pass.resources[resource].size), "a copy lies outside its resource");
    }
}

void make_line(std::string& text) {
    std::ranges::replace_if(text, [](char c) { return c == '\n' || c == '\t'; }, ' ');
    text = escape_controls(text);
}

}  // namespace

void validate(const CapturedPass& pass) {
    for (const CapturedModule& module : pass.modules) validate_stored(module.ptx);
    for (const CapturedResource& resource : pass.resources) validate_resource(resource, pass);
    for (std::size_t step = 0; step < pass.steps.size(); ++step) validate_step(pass, step);
}

void tidy_names(CapturedPass& pass) {
    for (std::string* text : {&pass.name, &pass.executor, &pass.device, &pass.obstacle, &pass.fault}) make_line(*text);
    for (CapturedModule& module : pass.modules) make_line(module.name);
    for (CapturedStep& step : pass.steps) {
        make_line(step.name);
        for (CapturedArgument& argument : step.arguments) make_line(argument.type);
    }
    std::set<std::string> taken;
    for (CapturedResource& resource : pass.resources) {
        make_line(resource.name);
        if (resource.name.empty())
            resource.name = fmt::format("{} {}", resource.is_image() ? "image" : "buffer", resource.id);
        const std::size_t place = taken.size() + 1;
        while (!taken.insert(resource.name).second) resource.name += fmt::format(" ({})", place);
        resource.desc.name = resource.name;
    }
}

}  // namespace texelink::inspect
