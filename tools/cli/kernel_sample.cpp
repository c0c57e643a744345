#include "cli/kernel_sample.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <limits>

#include "cli/kernel_job.hpp"
#include "cli/kernel_reach.hpp"
#include "inspector/sheet.hpp"
#include "inspector/shelf.hpp"
#include "support/text.hpp"

namespace texelink::cli {
namespace {

using inspector::Parameter;

Keys address_modes() { return {"clamp", "wrap", "mirror", "border"}; }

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

    [[nodiscard]] const std::string& name() const { return name_; }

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
        for (std::size_t axis = 0; axis < 3; ++axis)
            sampler.address[axis] =
                static_cast<AddressMode>(index_of(now(axis).text(), address_modes(), "address mode"));
        choice("filter", sampler.filter);
        choice("mip", sampler.mip_filter);
        choice("bias", sampler.bias);
        choice("seamless", sampler.seamless);
        job.set_sampler(index, sampler);
    }

    /// Whether a parameter can change what a kernel that reads this argument does. `image` is null unless it is a
    /// texture's.
    [[nodiscard]] bool matters(const Parameter& parameter, const KernelReach& reach, const Image* image) const {
        if (!sampler_) return true;
        const std::string key = parameter.name.substr(name_.size() + 1);
        if (!reach.addresses() || (key == "filter" && !reach.filters())) return false;
        if (image == nullptr) return true;
        const ImageDesc& desc = image->desc();
        const bool blends = !format_info(desc.format).is_integer() && !sampler_->read_element;
        if (key == "filter") return blends;
        if (key == "mip") return desc.levels > 1 && blends && reach.filters();
        if (key == "bias") return desc.levels > 1 && reach.filters();
        if (inspector::is_cube(desc)) return key == "seamless";
        if (key == "v") return desc.shape != Shape::d1 && desc.shape != Shape::d1_array;
        return key == "u" || (key == "w" && desc.shape == Shape::d3);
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
        const Sampler& sampler = sampler_.emplace(spec.sampler());
        const auto add = [&](const std::string& key, const char* help, Keys choices, auto value) {
            parameters.push_back(
                inspector::choice(name_ + "." + key, help, std::move(choices), static_cast<std::size_t>(value)));
        };
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const std::string given = address_modes()[static_cast<std::size_t>(sampler.address[axis])];
            Keys modes = address_modes();
            // Coordinates in texels cannot wrap or mirror.
            std::erase_if(modes, [&](const std::string& mode) {
                return !sampler.normalized && mode != given && (mode == "wrap" || mode == "mirror");
            });
            add(std::string(1, "uvw"[axis]), "The address mode", modes, index_of(given, modes, "address mode"));
        }
        add("seamless", "Filter across a cube's edges", {"off", "on"}, sampler.seamless);
        add("filter", "Between texels", {"linear", "point"}, sampler.filter);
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

/// The job, with what it was made from.
struct KeptJob {
    std::string name;
    std::vector<inspector::FileStamp> stamps;
    std::optional<KernelJob> job;
};

KernelJob& job_for(stage::Stage& stage, const KernelCommand& command, const Kernel& kernel, const Keys& inputs) {
    KeptJob& kept = stage.keep("job", [] { return KeptJob(); });
    std::vector<inspector::FileStamp> stamps;
    for (const std::string& file : inputs) stamps.push_back(inspector::stamp_of(file));
    if (!kept.job || kept.name != job_name(kernel) || kept.stamps != stamps) {
        kept.job.emplace(stage.context(), command, kernel);
        kept.name = job_name(kernel);
        kept.stamps = std::move(stamps);
    }
    return *kept.job;
}

void list_resources(stage::Stage& stage, const KernelJob& job) {
    for (const Image& image : job.images()) {
        stage.list(image);
        (job.is_output(&image) ? stage.outputs : stage.inputs).push_back(image.desc().name);
    }
    for (std::size_t i = 0; i < job.buffers().size(); ++i) {
        const Buffer& buffer = job.buffers()[i];
        BufferForm form = job.form(i);
        if (const std::optional<ImageDesc>& desc = form.image) {
            form.element = element_in(format_info(desc->format));
            form.shape = {desc->extent.height, desc->extent.width};
            if (desc->slice_count() > 1) form.shape.insert(form.shape.begin(), desc->slice_count());
        }
        stage.list(buffer, form.element, form.shape);
        (job.is_output(&buffer) ? stage.outputs : stage.inputs).push_back(buffer.desc().name);
    }
    stage.report.picture = job.first_surface() != nullptr ? job.first_surface()->desc().name : stage.outputs.at(0);
}

}  // namespace

stage::Sample kernel_sample(const KernelCommand& command) {
    const auto is_output = [](const std::string& text) {
        return text.starts_with("surf:") || text.starts_with("out:");
    };
    if (std::ranges::none_of(all_arguments(command), is_output))
        usage_error("there is nothing to show: the kernel has no surf: or out: argument");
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
    Keys inputs = files_read_by(command);
    const Keys sources = sources_of(command);
    std::erase_if(inputs, [&](const std::string& file) { return std::ranges::count(sources, file) > 0; });
    sample.kernels.inputs.assign(inputs.begin(), inputs.end());
    sample.draw = [command, controls, inputs](stage::Stage& stage, const inspector::View& view) {
        const Kernel& kernel = stage.kernel(command.kernel);
        KernelJob& job = job_for(stage, command, kernel, inputs);
        const KernelReach reach(stage.ptx(), kernel.name());
        for (std::size_t i = 0; i < controls.size(); ++i) {
            const Control& control = controls[i];
            control.apply(view.settings, job, i);
            const bool read =
                i < command.arguments.size() ? reach.reads_parameter(i) : reach.reads_variable(control.name());
            for (const Parameter& parameter : control.parameters) {
                if (!read || !control.matters(parameter, reach, job.sampled_image(i)))
                    stage.report.idle.push_back(parameter.name);
            }
        }
        list_resources(stage, job);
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
