#include "stage/runner.hpp"

#include <algorithm>

#include "inspector/failure.hpp"
#include "support/text.hpp"

namespace texelink::stage {

using inspector::failure_of;

std::vector<std::string> Runner::subjects() const { return sample_names(samples_); }

inspector::Subject Runner::describe(const std::string& subject) const { return sample_named(subject).subject; }

unsigned Runner::revision(const std::string& subject) { return watcher_.revision(sample_named(subject).kernels); }

void Runner::interrupt() {
    const std::scoped_lock lock(spare_mutex_);
    interrupted_ = true;
    chosen_.interrupt();
    if (spare_) spare_->interrupt();
}

inspector::Overview Runner::update(const inspector::Query& query) {
    interrupted_ = false;
    if (const Sample& wanted = sample_named(query.subject); &wanted != sample_) {
        sample_ = &wanted;
        stage_.reset();
        overview_ = {.version = overview_.version};
    }
    Context& context = context_for(query.view.settings);
    overview_.machine = context.info();
    if (!sample_->draw) return overview_;

    if (!stage_ || &stage_->context() != &context) {
        module_ = last_good_ = nullptr;
        revision_.reset();
        stage_.emplace(context);
    }
    if (revision_ != query.revision) load_kernels(query.revision);
    const bool refine = overview_.report.draft && !query.hurry && !draw_error_;
    if (module_ && (drawn_ != query.view || refine)) draw_or_go_back(query.view, query.hurry);
    overview_.error = draw_error_ ? draw_error_ : source_error_;
    overview_.readable = module_ && !draw_error_;
    return overview_;
}

HostImage Runner::read(const std::string& image) { return image_named(image).download(); }

// Capturing waits for each launch, so it is a drawing of its own, whose times are not reported.
std::vector<Capture> Runner::launches(const std::string& image) {
    const Image* target = &image_named(image);
    const View view = drawn_.value();
    std::vector<Capture> captures;
    stage_->forget_kernels();
    draw(view, false, [&](ComputePass& pass) {
        // The drawing may have made the image anew, from a file that has just changed.
        const auto has_name = [&](const Image* listed) { return listed->desc().name == image; };
        const auto now = std::ranges::find_if(stage_->listed(), has_name);
        if (pass.may_write(now != stage_->listed().end() ? **now : *target)) pass.capture_all(captures);
    });
    drawn_ = view;
    traced_ = image;
    return captures;
}

std::vector<std::byte> Runner::read_buffer(const std::string& buffer) {
    return stage_->listed_buffers().at(index_of(buffer, names_of(overview_.buffers), "buffer")).first->download();
}

std::optional<inspector::Origin> Runner::origin(const std::string& image) {
    if (image == traced_ || std::ranges::count(overview_.images, image, &ImageDesc::name) == 0) return std::nullopt;
    return inspector::Origin{sample_->subject.name, image};
}

bool Runner::recover(const Error& error) {
    if (!ends_gpu(error)) return false;
    gpu_failure_ = error.what();
    return true;
}

const Sample& Runner::sample_named(const std::string& name) const {
    return samples_[index_of(name, subjects(), "sample")];
}

const Image& Runner::image_named(const std::string& name) const {
    return *stage_->listed().at(index_of(name, names_of(overview_.images), "image"));
}

bool Runner::ends_gpu(const Error& error) const {
    if (!stage_ || stage_->context().info().executor != ExecutorKind::cuda) return false;
    return error.code() == ErrorCode::kernel_fault || error.code() == ErrorCode::timeout ||
           error.code() == ErrorCode::device_lost;
}

Context& Runner::context_for(const Settings& settings) {
    const bool on_purpose = sample_->needs_cpu && sample_->needs_cpu(settings);
    overview_.notice.clear();
    if (chosen_.info().executor == ExecutorKind::cpu || (gpu_failure_.empty() && !on_purpose)) return chosen_;
    overview_.notice = gpu_failure_.empty()
                           ? "This setting runs on the cpu executor, since a GPU would not recover from it."
                           : "Carrying on with the cpu executor, after the GPU failed: " + gpu_failure_;
    const std::scoped_lock lock(spare_mutex_);
    ContextOptions options = options_;
    options.executor = ExecutorKind::cpu;
    options.transport = Transport::automatic;
    if (!spare_) spare_ = Context::create(options);
    return *spare_;
}

void Runner::load_kernels(unsigned revision) {
    const KernelFile& file = sample_->kernels;
    const auto load = [&](std::string_view ptx) {
        return std::make_shared<const Program>(
            Program{stage_->context().load_module(ptx, file.path.filename().string()), std::string(ptx)});
    };
    if (!last_good_ && !file.built.empty()) module_ = last_good_ = load(file.built);
    source_error_ = draw_error_ = std::nullopt;
    if (revision > 0 || file.built.empty()) source_error_ = failure_of([&] { module_ = load(file.ptx()); });
    if (source_error_) module_ = last_good_;
    stage_->use(module_);
    revision_ = revision;
    drawn_.reset();
}

void Runner::draw(const View& view, bool hurry, const std::function<void(ComputePass&)>& watch) {
    Context& context = stage_->context();
    drawn_.reset();
    stage_->begin(hurry);
    context.observe([&](ComputePass& pass, std::string_view name) {
        stage_->note_kernels(std::string(name));
        if (watch) watch(pass);
    });
    const std::optional<Error> error = failure_of([&] {
        sample_->draw(*stage_, view);
        // The picture's one wait, where a GPU's fault comes to light.
        context.wait();
    });
    context.observe({});
    if (!error) return;
    stage_->forget();
    throw Error(*error);
}

void Runner::draw_or_go_back(const View& view, bool hurry) {
    const auto attempt = [&] {
        draw_error_ = failure_of([&] { draw(view, hurry); });
        // Neither is the fault of these settings, so they are tried again.
        if (draw_error_ && (interrupted_ || ends_gpu(*draw_error_))) throw Error(*draw_error_);
    };
    attempt();
    if (draw_error_ && last_good_ && module_ != last_good_) {
        source_error_ = draw_error_;
        module_ = last_good_;
        stage_->use(module_);
        attempt();
    }
    if (!draw_error_) {
        stage_->end();
        last_good_ = module_;
        ++overview_.version;
        overview_.report = stage_->report;
        overview_.images.clear();
        for (const Image* image : stage_->listed()) overview_.images.push_back(image->desc());
        overview_.buffers.clear();
        for (const auto& [buffer, info] : stage_->listed_buffers()) overview_.buffers.push_back(info);
        overview_.inputs = stage_->inputs;
        overview_.outputs = stage_->outputs;
    }
    drawn_ = view;
}

}  // namespace texelink::stage
