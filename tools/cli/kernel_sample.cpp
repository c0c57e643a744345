#include "cli/kernel_sample.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <limits>

#include "cli/kernel_job.hpp"
#include "support/text.hpp"

namespace texelink::cli {
namespace {

using inspector::Parameter;

/// An argument or a --symbol, with the parameters that stand for it.
class Control {
public:
    Control(std::string name, const std::string& text)
        : name_(std::move(name)),
          kind_(text.substr(0, text.find(':'))),
          rest_(text.substr(std::min(kind_.size() + 1, text.size()))) {
        const bool number = kind_.size() > 1 && std::isdigit(static_cast<unsigned char>(kind_[1])) != 0;
        if (number) add_numbers();
        if (kind_ == "tex" || kind_ == "sampler") add_sampler();
    }

    std::vector<Parameter> parameters;

    void apply(const inspector::Settings& set, KernelJob& job, std::size_t index) const {
        if (parameters.empty()) return;
        const auto now = [&](std::size_t k) { return set.at(parameters[k].name); };
        if (!sampler_) {
            // A number that has not been touched keeps its text, which may hold more than a double does.
            std::vector<std::string> numbers = split(rest_, '/');
            for (std::size_t k = 0; k < numbers.size(); ++k) {
                if (now(k) != parameters[k])
                    numbers[k] = kind_[0] == 'f' ? now(k).text() : fmt::format("{:.0f}", now(k).value);
            }
            job.set_number(index, fmt::format("{}:{}", kind_, fmt::join(numbers, "/")));
            return;
        }
        Sampler sampler = *sampler_;
        const auto choice = [&]<class T>(std::string_view key, T& value) {
            const auto found = std::ranges::find(set.parameters, name_ + "." + std::string(key), &Parameter::name);
            if (found != set.parameters.end())
                value = static_cast<T>(static_cast<std::conditional_t<std::is_enum_v<T>, int, T>>(found->value));
        };
        for (std::size_t axis = 0; axis < 3; ++axis) choice(std::string(1, "uvw"[axis]), sampler.address[axis]);
        choice("filter", sampler.filter);
        choice("mip", sampler.mip_filter);
        choice("bias", sampler.bias);
        choice("seamless", sampler.seamless);
        job.set_sampler(index, sampler);
    }

private:
    void add_numbers() {
        const std::vector<std::string> numbers = split(rest_, '/');
        const int bits = parse_number<int>(kind_.substr(1), "the size of " + kind_);
        for (const std::string& text : numbers) {
            Parameter parameter{numbers.size() > 1 ? fmt::format("{}.{}", name_, parameters.size()) : name_,
                                kind_ + "; drag, or Ctrl+click to type"};
            const double top = std::ldexp(1.0, std::min(bits - (kind_[0] == 'i' ? 1 : 0), 53));
            if (kind_[0] == 'f') {
                parameter.value = parse_number<double>(text, name_);
                parameter.high = std::numeric_limits<float>::max();
                parameter.low = -parameter.high;
                // NaN would never equal itself, and so look like a change in every frame.
                if (std::isnan(parameter.value)) parameter.value = 0;
            } else {
                parameter.value = kind_[0] == 'i' ? static_cast<double>(parse_number<std::int64_t>(text, name_))
                                                  : static_cast<double>(parse_number<std::uint64_t>(text, name_));
                parameter.low = kind_[0] == 'i' ? -top : 0;
                parameter.high = top - 1;
                parameter.step = 1;
            }
            parameters.push_back(std::move(parameter));
        }
    }

    void add_sampler() {
        const Spec spec((kind_ == "sampler" && !rest_.empty() ? "," : "") + rest_, image_keys() + sampler_keys());
        if (spec.get("shape") == "buffer") return;
        const bool has_depth = parse_extent(spec.get("size").value_or("1"), "size").depth > 1;
        const std::string shape = spec.get("shape").value_or(has_depth ? "3d" : "2d");
        const Sampler& sampler = sampler_.emplace(spec.sampler());
        const auto add = [&](const std::string& key, const char* help, Keys choices, auto value) {
            parameters.push_back(
                inspector::choice(name_ + "." + key, help, std::move(choices), static_cast<std::size_t>(value)));
        };
        const std::size_t axes =
            shape.starts_with("cube") ? 0 : static_cast<std::size_t>(std::clamp(shape[0] - '0', 1, 3));
        for (std::size_t axis = 0; axis < axes; ++axis)
            add(std::string(1, "uvw"[axis]), "The address mode", {"clamp", "wrap", "mirror", "border"},
                sampler.address[axis]);
        if (axes == 0) add("seamless", "Filter across a cube's edges", {"off", "on"}, sampler.seamless);
        add("filter", "Between texels", {"linear", "point"}, sampler.filter);
        if (spec.get("levels").value_or("1") == "1") return;
        add("mip", "Between levels", {"linear", "point"}, sampler.mip_filter);
        parameters.push_back({name_ + ".bias", "Added to the level", sampler.bias, -8, 8, 0.125});
    }

    std::string name_;
    std::string kind_;
    std::string rest_;
    std::optional<Sampler> sampler_;
};

/// A job's images follow from its kernel's parameters, so an edit that changes those needs another job.
std::string job_name(const Kernel& kernel) {
    std::string name = "job";
    for (std::size_t i = 0; i < kernel.parameter_count(); ++i) {
        const ParameterInfo info = kernel.parameter(i);
        name += fmt::format(" {} {} {} {} {} {};", info.type, info.is_surface_array, static_cast<int>(info.format),
                            static_cast<int>(info.stored.kind), info.stored.size, info.stored.count);
    }
    return name;
}

}  // namespace

stage::Sample kernel_sample(const KernelCommand& command) {
    if (std::ranges::none_of(command.arguments + command.symbols,
                             [](const std::string& text) { return text.find("surf:") != std::string::npos; }))
        usage_error("there is nothing to show: the kernel has no surf: argument");
    std::vector<Control> controls;
    for (const std::string& name : argument_names(command))
        controls.emplace_back(name, command.arguments[controls.size()]);
    for (const std::string& assignment : command.symbols) {
        const auto [name, text] = split_assignment(assignment, "--symbol");
        controls.emplace_back(name, text);
    }
    stage::Sample sample{.subject = {.name = std::filesystem::path(command.file).filename().string(),
                                     .summary = "Runs again whenever it is saved, or a control changes",
                                     .look_at = "No file is written: `texelink run` does that.",
                                     .command = words_of(command)},
                         .kernels = kernel_file(command)};
    for (const Control& control : controls)
        std::ranges::copy(control.parameters, std::back_inserter(sample.subject.defaults.parameters));
    sample.draw = [command, controls](stage::Stage& stage, const inspector::View& view) {
        const Kernel& kernel = stage.kernel(command.kernel);
        KernelJob& job = stage.keep(job_name(kernel), [&] { return KernelJob(stage.context(), command, kernel); });
        for (std::size_t i = 0; i < controls.size(); ++i) controls[i].apply(view.settings, job, i);
        for (const Image& image : job.images()) stage.list(image);
        if (job.first_surface() == nullptr) usage_error("there is nothing to show: the kernel has no surf: argument");
        stage.report.picture = job.first_surface()->desc().name;
        job.restore();

        const auto launch = [&](ComputePass& pass) {
            job.set_symbols(pass, stage.module());
            job.launch(pass, kernel);
        };
        Frame frame = stage.renderer().begin_frame();
        frame.mark(kernel.name());
        frame.compute(job.uses(), launch, kernel.name());
        frame.submit();
    };
    return sample;
}

}  // namespace texelink::cli
