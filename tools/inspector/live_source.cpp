#include "inspector/live_source.hpp"

#include <algorithm>

#include "inspector/failure.hpp"
#include "support/text.hpp"

namespace texelink::inspector {
namespace {

constexpr std::size_t most_times = 12;
constexpr std::size_t most_notes = 200;

/// Of more than fit beside the controls, the slowest.
std::vector<PassTime> times_of(const std::vector<Monitor::Pass>& passes) {
    std::vector<PassTime> times;
    for (const Monitor::Pass& pass : passes) {
        if (pass.milliseconds)
            times.push_back({.name = pass.name, .kernels = true, .milliseconds = *pass.milliseconds});
    }
    if (times.size() <= most_times) return times;
    std::ranges::sort(times, std::greater{}, &PassTime::milliseconds);
    times.resize(most_times);
    return times;
}

std::string note_on(const Monitor::Item& item) {
    const std::string kind = item.image ? to_string(*item.image) : fmt::format("a buffer of {} bytes", item.bytes);
    return fmt::format("{}: {}{}{}", item.name, kind, item.writer.empty() ? "" : ", from ", item.writer);
}

std::string note_on(const Monitor::Pass& pass) {
    const std::string work =
        pass.kernels.empty() ? "work of its own" : fmt::format("{}", fmt::join(pass.kernels, ", "));
    const std::string time = pass.milliseconds ? fmt::format(", in {:.3f} ms", *pass.milliseconds) : "";
    return fmt::format("It runs {}{}.", work, time);
}

/// The last image that a pass writes, or else the last of all.
std::string first_to_show(const Overview& overview, const std::vector<Monitor::Pass>& passes) {
    const std::vector<std::string> names = names_of(overview.images);
    std::string picture = names.empty() ? "" : names.back();
    for (const Monitor::Pass& pass : passes) {
        for (const Monitor::Item& item : pass.writes) {
            if (std::ranges::count(names, item.name) > 0) picture = item.name;
        }
    }
    return picture;
}

}  // namespace

void LiveSource::show(const std::string& name, HostImage image) {
    keep({.name = name, .image = std::make_shared<const HostImage>(std::move(image))});
}

void LiveSource::show(const std::string& name, std::shared_ptr<const Tensor> tensor) {
    keep({.name = name, .tensor = std::move(tensor)});
}

// What is replaced is freed outside the lock.
void LiveSource::keep(Given given) {
    const std::scoped_lock lock(mutex_);
    const auto last = std::ranges::find(told_.given, given.name, &Given::name);
    std::swap(last != told_.given.end() ? *last : told_.given.emplace_back(), given);
    told_.was_given_more = true;
}

bool LiveSource::has_tensors() const {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(told_.given, [](const Given& given) { return given.tensor != nullptr; });
}

const LiveSource::Given* LiveSource::find_given(const std::string& name) const {
    const auto found = std::ranges::find(moment_.given, name, &Given::name);
    return found != moment_.given.end() ? &*found : nullptr;
}

void LiveSource::look_at(const std::string& image, bool explained) {
    const std::scoped_lock lock(mutex_);
    if (explained && (!told_.explained || image != told_.in_view)) ++told_.revision;
    told_.in_view = image;
    told_.explained = explained;
}

bool LiveSource::has_news() const {
    const std::scoped_lock lock(mutex_);
    return monitor_ != nullptr || told_.was_given_more;
}

void LiveSource::forget() {
    moment_ = {};
    look_at("", false);
}

std::vector<std::string> LiveSource::subjects() const {
    std::vector<std::string> names = monitor_ != nullptr ? names_of(monitor_->passes()) : std::vector<std::string>();
    std::erase(names, everything);
    names.insert(names.begin(), everything);
    return names;
}

Subject LiveSource::describe(const std::string& subject) const {
    return {.name = subject,
            .summary = subject == everything ? "The program's images and buffers, as they are now."
                                             : "What this pass reads and writes, as it leaves them.",
            .look_at = monitor_ != nullptr
                           ? "Click a pixel to have it explained. That pauses this view, and the program runs on."
                           : "",
            .animated = true};
}

unsigned LiveSource::revision(const std::string& /*subject*/) {
    const std::scoped_lock lock(mutex_);
    return told_.revision;
}

Overview LiveSource::update(const Query& query) {
    interrupted_ = false;
    std::unique_lock lock(mutex_);
    const Told told = told_;
    const bool has_moved = query.subject != moment_.subject || query.view.seconds != moment_.seconds;
    if (has_moved) told_.was_given_more = false;
    lock.unlock();

    const std::set<std::string> looked_at = moment_.looked_at;
    if (has_moved) {
        moment_ = {.subject = query.subject, .seconds = query.view.seconds};
        if (query.subject == everything) moment_.given = told.given;
        list(moment_);
        moment_.overview.version = ++version_;
    }
    // The picture is always read, so it had better be what is looked at.
    if (std::ranges::count(moment_.overview.images, told.in_view, &ImageDesc::name) > 0)
        moment_.overview.report.picture = told.in_view;
    if (told.explained && moment_.traced != told.in_view) trace(moment_, told.in_view);
    // Asked for together, they come sooner, and from one frame.
    if (has_moved) {
        for (const std::string& name : looked_at) fetch(moment_, name);
    }
    return moment_.overview;
}

void LiveSource::list(Moment& moment) const {
    Overview& overview = moment.overview;
    overview.machine = machine_;
    std::vector<Monitor::Pass> passes = monitor_ != nullptr ? monitor_->passes() : std::vector<Monitor::Pass>();
    overview.report.passes = times_of(passes);
    if (moment.subject != everything) {
        std::erase_if(passes, [&](const Monitor::Pass& pass) { return pass.name != moment.subject; });
        for (const Monitor::Pass& pass : passes) {
            overview.inputs = names_of(pass.reads);
            overview.outputs = names_of(pass.writes);
            moment.items = pass.reads;
            moment.items.insert(moment.items.end(), pass.writes.begin(), pass.writes.end());
            overview.report.notes.push_back(note_on(pass));
        }
    } else if (monitor_ != nullptr) {
        moment.items = monitor_->items();
    }
    std::erase_if(moment.items, [&](const Monitor::Item& item) {
        return std::ranges::count(moment.given, item.name, &Given::name) > 0;
    });

    for (const Monitor::Item& item : moment.items) {
        if (item.image) overview.images.push_back(*item.image);
        if (!item.image) overview.buffers.push_back({.name = item.name, .size = item.bytes});
        if (overview.report.notes.size() < most_notes) overview.report.notes.push_back(note_on(item));
    }
    list_given(moment);
    overview.report.picture = first_to_show(overview, passes);
    if (monitor_ != nullptr || moment.given.empty()) return;
    overview.report.picture = moment.given.back().name;
    overview.outputs_title = "Shown";
    if (moment.given.size() > 1) overview.outputs = names_of(moment.given);
}

void LiveSource::list_given(Moment& moment) {
    Overview& overview = moment.overview;
    for (const auto& [name, image, tensor] : moment.given) {
        if (image) {
            overview.images.emplace_back(image->desc()).name = name;
            overview.report.notes.push_back(note_on({.name = name, .image = image->desc()}));
        } else {
            overview.buffers.push_back({.name = name, .size = tensor->bytes.size()});
            overview.report.notes.push_back(
                fmt::format("{}: {} {}", name, shape_text(tensor->shape), tensor->type->name));
        }
    }
}

// The application has moved on since the picture was fetched, so that is replaced by the one which is explained.
void LiveSource::trace(Moment& moment, const std::string& image) {
    const auto item = std::ranges::find(moment.items, image, &Monitor::Item::name);
    if (item == moment.items.end()) return;
    const bool is_output = std::ranges::count(moment.overview.outputs, image) > 0;
    std::future<Monitor::Trace> coming = monitor_->trace(image, is_output ? moment.subject : item->writer);
    await(coming);

    moment.traced = image;
    moment.trace = {};
    const std::optional<Error> error = failure_of([&] { moment.trace = coming.get(); });
    moment.overview.notice = error ? fmt::format("There is no launch to explain: {}.", error->what()) : "";
    if (error) return;
    if (moment.trace.launches.empty())
        moment.overview.notice = fmt::format("The work of {} does not go through launch(), so it cannot be explained.",
                                             moment.trace.pass.name);
    for (auto& [name, contents] : moment.trace.after) moment.fetched[name] = contents.share();
    moment.overview.version = ++version_;
}

void LiveSource::fetch(Moment& moment, const std::string& name) const {
    if (moment.fetched.contains(name) || std::ranges::count(moment.items, name, &Monitor::Item::name) == 0) return;
    moment.fetched[name] = monitor_->read(name, moment.subject == everything ? "" : moment.subject);
}

template <class Future>
void LiveSource::await(const Future& future) const {
    while (future.wait_for(std::chrono::milliseconds(10)) != std::future_status::ready) {
        if (interrupted_) throw Error(ErrorCode::timeout, "the wait for the program was cut short");
    }
}

const Monitor::Contents& LiveSource::contents_of(const std::string& name) {
    index_of(name, names_of(moment_.items), "image or buffer");
    moment_.looked_at.insert(name);
    fetch(moment_, name);
    const std::shared_future<Monitor::Contents>& coming = moment_.fetched.at(name);
    await(coming);
    return coming.get();
}

HostImage LiveSource::read(const std::string& image) {
    if (const Given* given = find_given(image); given != nullptr && given->image) return *given->image;
    const Monitor::Contents& contents = contents_of(image);
    if (!contents.image) usage_error("'{}' is no longer an image", image);
    return *contents.image;
}

std::vector<std::byte> LiveSource::read_buffer(const std::string& buffer) { return contents_of(buffer).bytes; }

std::shared_ptr<const Tensor> LiveSource::tensor(const std::string& buffer) {
    const Given* given = find_given(buffer);
    return given != nullptr ? given->tensor : nullptr;
}

std::vector<Capture> LiveSource::launches(const std::string& image) {
    return image == moment_.traced ? moment_.trace.launches : std::vector<Capture>();
}

std::optional<Origin> LiveSource::origin(const std::string& image) {
    for (const auto* items : {&moment_.trace.pass.reads, &moment_.trace.pass.writes}) {
        const auto item = std::ranges::find(*items, image, &Monitor::Item::name);
        if (item != items->end() && !item->writer.empty()) return Origin{item->writer, image};
    }
    return std::nullopt;
}

}  // namespace texelink::inspector
