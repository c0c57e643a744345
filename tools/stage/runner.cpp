#include "stage/runner.hpp"

#include <algorithm>

#include "support/spec.hpp"
#include "support/text.hpp"

namespace texelink::inspector {
namespace {

/// Gives a lack of memory, or a fault of the standard library, the same way out as any other failure.
template <class Action>
std::optional<Error> failure_of(Action action) {
    try {
        action();
        return std::nullopt;
    } catch (const Error& error) {
        return error;
    } catch (const std::bad_alloc&) {
        return Error(ErrorCode::out_of_memory, "out of memory");
    } catch (const std::exception& error) {
        return Error(ErrorCode::invalid_argument, error.what());
    }
}

bool ends_cuda(const Error& error) {
    return error.code() == ErrorCode::kernel_fault || error.code() == ErrorCode::timeout ||
           error.code() == ErrorCode::device_lost;
}

}  // namespace

const ImageDesc* Result::find(std::string_view name) const {
    const auto found = std::ranges::find(images, name.empty() ? report.picture : name, &ImageDesc::name);
    return found == images.end() ? nullptr : &*found;
}

std::shared_ptr<const HostImage> Result::read(std::string_view name) const {
    const auto found = contents.find(name.empty() ? report.picture : name);
    return found == contents.end() ? nullptr : found->second;
}

void Runner::interrupt() {
    const std::scoped_lock lock(spare_mutex_);
    interrupted_ = true;
    chosen_.interrupt();
    if (spare_) spare_->interrupt();
}

Context& Runner::context_for(const Request& request) {
    const bool on_purpose = request.sample->needs_cpu && request.sample->needs_cpu(request.view.settings);
    result_.notice.clear();
    if (chosen_.info().executor == ExecutorKind::cpu || (gpu_failure_.empty() && !on_purpose)) return chosen_;
    result_.notice = gpu_failure_.empty()
                         ? "This setting runs on the cpu executor, since a GPU would not recover from it."
                         : "Carrying on with the cpu executor, after the GPU failed: " + gpu_failure_;
    const std::scoped_lock lock(spare_mutex_);
    ContextOptions options = options_;
    options.executor = ExecutorKind::cpu;
    options.transport = Transport::automatic;
    if (!spare_) spare_ = Context::create(options);
    return *spare_;
}

void Runner::prepare(const Request& request) {
    Context& context = context_for(request);
    result_.machine = context.info();
    if (request.sample != sample_)
        result_ = {.machine = result_.machine, .notice = result_.notice, .draws = result_.draws};
    if (request.sample != sample_ || !stage_ || &stage_->context() != &context) {
        sample_ = request.sample;
        module_ = last_good_ = nullptr;
        revision_.reset();
        stage_.emplace(context);
    }
    if (!sample_->draw || std::exchange(revision_, request.revision) == request.revision) return;

    const gallery::KernelFile& file = sample_->kernels;
    const auto load = [&](std::string_view ptx) {
        return std::make_shared<const Module>(context.load_module(ptx, file.path.filename().string()));
    };
    if (!last_good_ && !file.built.empty()) module_ = last_good_ = load(file.built);
    source_error_.reset();
    if (request.revision > 0 || file.built.empty()) source_error_ = failure_of([&] { module_ = load(file.ptx()); });
    if (source_error_) module_ = last_good_;
    stage_->use(module_);
    drawn_.reset();
}

void Runner::draw(const Request& request, bool hurry, const std::string& captured) {
    ++result_.draws;
    captured_image_.clear();
    captures_ = captured.empty() ? nullptr : std::make_shared<std::vector<Capture>>();
    stage_->begin(hurry, captures_.get(), captured);
    try {
        sample_->draw(*stage_, request.view);
    } catch (...) {
        stage_->forget();
        throw;
    }
    captured_image_ = captured;
    // Capturing distorts the times, and redraws what is already there.
    const bool same = !captured.empty() && !result_.report.draft;
    if (!same) result_.report = stage_->report;
    if (!same) result_.contents.clear();
    result_.images.clear();
    for (const Image* image : stage_->listed()) result_.images.push_back(image->desc());
    result_.picked.reset();
}

void Runner::draw_or_go_back(const Request& request, bool hurry) {
    drawn_ = request.view;
    draw_error_ = failure_of([&] { draw(request, hurry); });
    if (!draw_error_) {
        last_good_ = module_;
        return;
    }
    const bool on_gpu = stage_->context().info().executor == ExecutorKind::cuda;
    if (interrupted_ || (on_gpu && ends_cuda(*draw_error_))) throw Error(*std::exchange(draw_error_, std::nullopt));
    if (!last_good_ || module_ == last_good_) return;
    source_error_ = draw_error_;
    stage_->use(module_ = last_good_);
    draw_error_ = failure_of([&] { draw(request, hurry); });
}

void Runner::explain_pick(const Request& request, const Pick& pick) {
    const bool drawn_by_sample = module_ && !draw_error_ && !files_.contains(pick.image);
    if (drawn_by_sample && captured_image_ != pick.image) draw(request, false, pick.image);
    PickResult picked{pick};
    for (std::size_t i = drawn_by_sample ? captures_->size() : 0; i-- > 0 && !picked.explanation;) {
        const Capture& capture = (*captures_)[i];
        const auto image = std::ranges::find_if(
            capture.images, [&](const auto& entry) { return entry.contents.desc().name == pick.image; });
        const ImageDesc& desc = image->contents.desc();
        const Extent size = desc.level_extent(pick.texel.level);
        // The pick may date from before a change of size.
        if (pick.texel.level >= desc.levels || pick.texel.x >= size.width || pick.texel.y >= size.height ||
            pick.texel.slice >= desc.slice_count(pick.texel.level))
            break;
        picked.explanation =
            explain(capture, static_cast<std::size_t>(image - capture.images.begin()), pick.texel, options_.timeout);
        for (std::size_t k = 0; picked.explanation && k < capture.images.size(); ++k)
            picked.sources.emplace_back(captures_, &capture.images[k].contents);
    }
    result_.picked = std::make_shared<const PickResult>(std::move(picked));
}

void Runner::read_back(const Request& request) {
    // After a failure the images are half drawn, so those that were read before it stay.
    for (const Image* image : draw_error_ ? std::vector<const Image*>() : stage_->listed()) {
        const std::string& name = image->desc().name;
        const bool wanted = name == result_.report.picture || std::ranges::count(request.images, name) > 0;
        if (wanted && !result_.contents.contains(name))
            result_.contents[name] = std::make_shared<const HostImage>(image->download());
    }
    for (const std::string& file : request.files) {
        if (!files_.contains(file)) {
            if (auto error = failure_of(
                    [&] { files_[file] = std::make_shared<const HostImage>(Spec(file, image_keys()).read()); })) {
                result_.error = std::move(error);
                continue;
            }
        }
        if (result_.find(file) == nullptr) result_.images.emplace_back(files_[file]->desc()).name = file;
        result_.contents[file] = files_[file];
    }
    if (!sample_->draw && !result_.images.empty()) result_.report.picture = result_.images[0].name;
}

void Runner::answer(const Request& request, bool hurry) {
    prepare(request);
    const bool changed = module_ && drawn_ != request.view;
    if (changed || (module_ && !draw_error_ && result_.report.draft && !hurry)) draw_or_go_back(request, hurry);
    const bool unexplained = request.pick && (!result_.picked || result_.picked->pick != *request.pick);
    if (unexplained && !(changed && hurry)) explain_pick(request, *request.pick);
    result_.unfinished = !draw_error_ && (result_.report.draft || (request.pick && !result_.picked));
    result_.error = draw_error_ ? draw_error_ : source_error_;
    read_back(request);
}

Result Runner::update(const Request& request, bool hurry) {
    interrupted_ = false;
    if (request.sample != sample_) source_error_ = draw_error_ = std::nullopt;
    std::optional<Error> error = failure_of([&] { answer(request, hurry); });
    if (error && stage_ && stage_->context().info().executor == ExecutorKind::cuda && ends_cuda(*error)) {
        gpu_failure_ = error->what();
        error = failure_of([&] { answer(request, hurry); });
    }
    if (error) {
        drawn_.reset();
        result_.unfinished = interrupted_;
        if (!interrupted_) result_.error = error;
    }
    result_.request = request;
    return result_;
}

}  // namespace texelink::inspector
