#include "inspect/census.hpp"

#include <algorithm>
#include <set>

#include "base/fail.hpp"

namespace texelink::detail {
namespace {

constexpr std::size_t most_passes = 256;

Monitor::Item item_of(const Resource& resource) {
    if (const auto* buffer = dynamic_cast<const BufferState*>(&resource)) {
        const BufferDesc& desc = buffer->desc;
        return {.name = desc.name.empty() ? fmt::format("{} bytes", desc.size) : desc.name, .bytes = desc.size};
    }
    const ImageDesc& own = dynamic_cast<const ImageState&>(resource).desc;
    ImageDesc seen = host_desc(own, seen_format(own.format).format);
    seen.transport = own.transport;
    return {.name = own.name.empty() ? to_string(own) : own.name, .image = seen, .bytes = own.packed_size()};
}

}  // namespace

Sighting::Sighting(const Pass& pass) : name(pass.title()) {
    for (const auto& kernel : pass.kernels) kernels.push_back(kernel->signature.name);
    for (const auto& [resource, write] : pass.held) uses.emplace_back(resource.get(), write);
}

void Census::count() {
    std::vector<Entry> entries;
    std::map<const Resource*, std::size_t> places;
    std::map<std::string, int> namesakes;
    std::set<std::string> taken;
    for (const Roster::Entry& listed : core_.roster.entries()) {
        const std::shared_ptr<Resource> resource = listed.resource.lock();
        if (!resource || !core_.retired.is_owned(resource.get())) continue;
        Monitor::Item item = item_of(*resource);
        const std::string stem = item.name;
        while (!taken.insert(item.name).second) item.name = fmt::format("{} #{}", stem, ++namesakes[stem] + 1);
        if (item.image) item.image->name = item.name;
        if (const Entry* before = find(resource.get())) item.writer = before->item.writer;
        places.emplace(resource.get(), entries.size());
        entries.push_back({listed, std::move(item)});
    }
    entries_ = std::move(entries);
    places_ = std::move(places);
    additions_ = core_.roster.additions();
}

void Census::count_newcomers() {
    if (additions_ != core_.roster.additions()) count();
}

const Census::Entry* Census::find(const Resource* resource) const {
    const auto found = places_.find(resource);
    return found == places_.end() ? nullptr : &entries_[found->second];
}

const Census::Entry* Census::find(const std::string& name) const {
    const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) { return entry.item.name == name; });
    return found == entries_.end() ? nullptr : &*found;
}

std::vector<Monitor::Item> Census::items() const {
    std::vector<Monitor::Item> items;
    items.reserve(entries_.size());
    for (const Entry& entry : entries_) items.push_back(entry.item);
    return items;
}

Monitor::Pass Census::note(const Sighting& run) {
    Monitor::Pass pass{.name = run.name, .kernels = run.kernels};
    for (const auto& [resource, write] : run.uses) {
        const auto place = places_.find(resource);
        if (place == places_.end()) continue;
        Monitor::Item& item = entries_[place->second].item;
        (write ? pass.writes : pass.reads).push_back(item);
        if (write) item.writer = run.name;
    }

    auto known = std::ranges::find_if(passes_, [&](const Known& other) { return other.pass.name == run.name; });
    if (known == passes_.end()) {
        if (passes_.size() == most_passes) passes_.erase(std::ranges::min_element(passes_, {}, &Known::last_run));
        known = passes_.emplace(passes_.end());
    }
    pass.milliseconds = known->pass.milliseconds;
    *known = {pass, ++runs_};
    return pass;
}

void Census::note_time(const std::string& pass, double milliseconds) {
    for (Known& known : passes_) {
        if (known.pass.name == pass) known.pass.milliseconds = milliseconds;
    }
}

std::vector<Monitor::Pass> Census::passes() const {
    std::vector<Monitor::Pass> passes;
    passes.reserve(passes_.size());
    for (const Known& known : passes_) passes.push_back(known.pass);
    return passes;
}

}  // namespace texelink::detail
