#include "replay/timeline.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "support/text.hpp"

namespace texelink::replay {
namespace {

using ArgumentKind = CapturedArgument::Kind;
using Kind = CapturedResource::Kind;

void add(std::vector<std::size_t>& list, std::size_t resource) {
    if (std::ranges::count(list, resource) == 0) list.push_back(resource);
}

/// Adds the resources that the pass has by then, and that are wanted.
template <class Wanted>
void add_if(std::vector<std::size_t>& list, const Step& step, Wanted wanted) {
    for (std::size_t r = 0; r < step.pass.resources.size(); ++r) {
        const CapturedResource& resource = step.pass.resources[r];
        if (resource.at(step.place) != nullptr && wanted(resource)) add(list, r);
    }
}

}  // namespace

std::string pass_title(const CapturedPass& pass) {
    return pass.name.empty() ? fmt::format("pass {}", pass.number) : fmt::format("pass '{}'", pass.name);
}

std::string Step::title() const { return fmt::format("{} {}", index + 1, recorded().name); }

std::string Step::description() const {
    return fmt::format("step {} ({}, in {})", index + 1, recorded().name, pass_title(pass));
}

std::vector<std::size_t> Step::inputs() const {
    const CapturedStep& step = recorded();
    if (step.kind == CapturedStep::Kind::copy) return {step.from.resource};
    std::vector<std::size_t> list;
    bool may_hide_pointers = step.kind == CapturedStep::Kind::outside;
    for (const CapturedArgument& argument : step.arguments) {
        if (argument.resource && !argument.stores) add(list, *argument.resource);
        may_hide_pointers = may_hide_pointers || (argument.kind == ArgumentKind::bytes && argument.size >= 8);
    }
    add_if(list, *this, [&](const CapturedResource& resource) {
        if (resource.is_changed_by(place) || resource.kind == Kind::variable) return false;
        const bool is_sampled = !resource.textures.empty() || !resource.linear_textures.empty();
        return (step.has_hidden_handles && is_sampled) || (may_hide_pointers && resource.kind != Kind::image);
    });
    return list;
}

std::vector<std::size_t> Step::outputs() const {
    const CapturedStep& step = recorded();
    if (step.kind == CapturedStep::Kind::copy) return {step.to.resource};
    std::vector<std::size_t> list;
    for (const CapturedArgument& argument : step.arguments) {
        if (argument.resource && argument.stores) add(list, *argument.resource);
    }
    add_if(list, *this, [&](const CapturedResource& resource) { return resource.is_changed_by(place); });
    if (!list.empty()) return list;

    // It faulted, or wrote what was there already.
    for (const CapturedArgument& argument : step.arguments) {
        const bool could_write = argument.kind == ArgumentKind::surface ||
                                 (argument.kind == ArgumentKind::pointer && !argument.type.ends_with("const*"));
        if (argument.resource && could_write && pass.resources[*argument.resource].writable)
            add(list, *argument.resource);
    }
    add_if(list, *this, [&](const CapturedResource& resource) {
        return step.has_hidden_handles && resource.writable && !resource.surfaces.empty();
    });
    return list;
}

std::optional<std::size_t> Step::first_output_image() const {
    for (const std::size_t r : outputs()) {
        if (pass.resources[r].is_image() && pass.resources[r].at(place) != nullptr) return r;
    }
    return std::nullopt;
}

NumberType Step::element_of(std::size_t resource) const {
    for (const CapturedArgument& argument : recorded().arguments) {
        if (argument.resource == resource && argument.number.size != 0) return argument.number;
    }
    return {};
}

std::uint64_t Step::handle_in(const CapturedArgument& argument) const {
    // A reference's type is in its high bits.
    constexpr std::uint64_t tags = 7ULL << 61;
    std::uint64_t word = 0;
    std::memcpy(&word, &recorded().bytes[argument.offset], sizeof word);
    return word & ~tags;
}

Timeline::Timeline(const CaptureFile& file) : file_(file) {
    for (const CapturedPass& pass : file.passes()) {
        for (std::size_t place = 0; place < pass.steps.size(); ++place) {
            if (pass.steps[place].kind != CapturedStep::Kind::set) steps_.push_back({pass, place, steps_.size()});
        }
        for (const CapturedResource& resource : pass.resources)
            last_use_[resource.id] = std::max<std::size_t>(steps_.size(), 1) - 1;
    }
}

const Step& Timeline::numbered(std::size_t number) const {
    if (number == 0 || number > steps_.size())
        usage_error("there is no step {}: the capture has {}, counted from 1", number, steps_.size());
    return steps_[number - 1];
}

const Step& Timeline::conclusion() const {
    if (steps_.empty()) usage_error("the capture's passes launch nothing, so there is nothing to show");
    const auto faulted = std::ranges::find_if(steps_, [](const Step& step) { return step.recorded().faulted; });
    if (faulted != steps_.end()) return *faulted;
    for (std::size_t index = steps_.size(); index-- > 0;) {
        if (steps_[index].first_output_image()) return steps_[index];
    }
    return steps_.back();
}

std::optional<Written> Timeline::writer_before(const Step& step, std::size_t resource) const {
    const CapturedResource& wanted = step.pass.resources[resource];
    const StoredBytes* found = wanted.at(step.place);
    for (std::size_t index = step.index; index-- > 0 && found != nullptr;) {
        const Step& earlier = steps_[index];
        for (const std::size_t r : earlier.outputs()) {
            const CapturedResource& written = earlier.pass.resources[r];
            if (written.id != wanted.id) continue;
            const StoredBytes* left = written.at(earlier.place + 1);
            return left != nullptr && *left == *found ? std::optional(Written{index, r}) : std::nullopt;
        }
    }
    return std::nullopt;
}

std::vector<Written> Timeline::images_downstream(const Step& step) const {
    constexpr std::size_t most_images = 16;
    std::set<std::uint64_t> affected;
    for (const std::size_t r : step.outputs()) affected.insert(step.pass.resources[r].id);
    const std::set<std::uint64_t> own = affected;
    std::vector<Written> images;
    for (const Step& later : std::span(steps_).subspan(step.index + 1)) {
        const auto is_affected = [&](std::size_t r) { return affected.contains(later.pass.resources[r].id); };
        if (!later.is_replayable() || std::ranges::none_of(later.inputs(), is_affected)) continue;
        for (const std::size_t r : later.outputs()) {
            const CapturedResource& resource = later.pass.resources[r];
            affected.insert(resource.id);
            if (!resource.is_image() || (own.contains(resource.id) && &later.pass != &step.pass)) continue;
            const auto known = std::ranges::find_if(images, [&](const Written& image) {
                return steps_[image.step].pass.resources[image.resource].id == resource.id;
            });
            if (known == images.end() && images.size() < most_images) {
                images.push_back({later.index, r});
            } else if (known != images.end() && &steps_[known->step].pass == &later.pass) {
                known->step = later.index;
            }
        }
    }
    return images;
}

}  // namespace texelink::replay
