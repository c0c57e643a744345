// The run command.

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/kernel_job.hpp"
#include "cli/outputs.hpp"
#include "support/progress.hpp"
#include "support/stopwatch.hpp"
#include "support/text.hpp"
#include "texelink/explain.hpp"

namespace texelink::cli {
namespace {

TexelIndex texel_to_explain(const KernelJob& job, const std::string& text) {
    if (job.first_surface() == nullptr) usage_error("--explain needs a surf: argument");
    const std::vector<std::string> parts = split(text, ',');
    if (parts.size() < 2 || parts.size() > 3) usage_error("--explain takes X,Y or X,Y,SLICE, not '{}'", text);
    const auto part = [&](std::size_t i) {
        return i < parts.size() ? parse_number<std::uint32_t>(parts[i], "--explain") : 0;
    };
    const ImageDesc& desc = job.first_surface()->desc();
    // As in the launch, a 1D array's layers run along y.
    const bool rows = desc.shape == Shape::d1_array && parts.size() == 2;
    const TexelIndex texel{part(0), rows ? 0 : part(1), part(rows ? 1 : 2), job.first_level()};
    const Extent size = desc.level_extent(texel.level);
    if (texel.x >= size.width || texel.y >= size.height || texel.slice >= desc.slice_count(texel.level))
        usage_error("--explain {} is outside level {} of {}, which is {}", text, texel.level, desc.name,
                    to_string(desc));
    return texel;
}

}  // namespace

Json json_numbers(std::span<const double> values) {
    Json list = Json::array();
    for (const double value : values) list.push_back(json_number(value));
    return list;
}

Json to_json(const ImageAccess& access) {
    if (access.read) {
        return {{"kind", "read"},
                {"instruction", access.instruction},
                {"source", access.source},
                {"buffer", access.image_name},
                {"offset", access.read->offset},
                {"bytes", access.read->bytes},
                {"value", json_numbers(access.read->values)}};
    }
    Json json{
        {"kind", std::array{"sample", "fetch", "gather", "load", "store"}.at(static_cast<std::size_t>(access.kind))},
        {"instruction", access.instruction},
        {"source", access.source},
        {"image", access.image_name},
        {"coordinates", json_numbers(access.coordinates)},
        {"level", access.level},
        {"value", json_numbers(access.value)}};
    if (access.layer) json["layer"] = *access.layer;
    if (access.face) json["face"] = *access.face;
    for (const auto& [position, first, second, fraction] : access.axes)
        json["axes"].push_back(
            {{"position", json_number(position)}, {"first", first}, {"second", second}, {"fraction", fraction}});
    for (const auto& [texel, weight, value] : access.taps) {
        const Json place =
            texel ? Json{{"x", texel->x}, {"y", texel->y}, {"slice", texel->slice}, {"level", texel->level}} : Json();
        json["taps"].push_back({{"texel", place}, {"weight", weight}, {"value", json_numbers(value)}});
    }
    return json;
}

namespace {

/// Prints it, unless `report` is to hold it.
void explain_texel(const Common& common, const KernelJob& job, const Capture& capture, TexelIndex texel, bool on_gpu,
                   Json& report) {
    const auto image = std::ranges::find(capture.images, job.first_surface()->desc().name,
                                         [](const auto& entry) { return entry.contents.desc().name; });
    const auto found =
        explain(capture, static_cast<std::size_t>(image - capture.images.begin()), texel, common.context.timeout);
    const Texel actual = job.first_surface()->download().get(texel);
    Json& json = report["explanation"];
    if (found) {
        json = {{"block", {found->block.x, found->block.y, found->block.z}},
                {"thread", {found->thread.x, found->thread.y, found->thread.z}},
                {"modelled", on_gpu},
                {"result", json_numbers(found->result)},
                {"stored", json_numbers(actual)},
                {"omitted", found->omitted}};
        for (const ImageAccess& access : found->accesses) json["accesses"].push_back(to_json(access));
    }
    if (common.json) return;
    fmt::print("{}", found ? to_string(*found) : fmt::format("no thread wrote texel ({}, {})\n", texel.x, texel.y));
    if (on_gpu) fmt::print("that is modelled on the cpu executor; the GPU stored {:.7g}\n", fmt::join(actual, " "));
}

}  // namespace

int run(const Common& common, const KernelCommand& command, const RunCommand& how) {
    Context context = Context::create(common.context);
    std::atomic<std::uint32_t> ended = 0;
    std::optional<Progress> progress(std::in_place, "preparing " + command.file);
    const Module module = context.load_module(kernel_file(command).ptx(), command.file);

    const Kernel kernel = module.kernel(command.kernel);
    const KernelJob job(context, command, kernel);
    job.check_outputs(command);
    const std::optional texel = how.explain.empty() ? std::nullopt : std::optional(texel_to_explain(job, how.explain));
    context.wait();

    // Passes of a bounded length keep the queue, and the time that one wait covers, bounded too.
    constexpr std::uint32_t launches_per_pass = 64;
    Capture last;
    progress.emplace("running " + kernel.name(), [&] {
        return how.repeat == 1 ? context.progress() : std::optional(static_cast<double>(ended) / how.repeat);
    });
    const Stopwatch watch;

    for (std::uint32_t left = how.repeat; left > 0;) {
        context.compute(job.uses(), [&](ComputePass& pass) {
            if (left == how.repeat) job.set_symbols(pass, module);
            for (std::uint32_t i = 0; i < launches_per_pass && left > 0; ++i) {
                if (--left == 0 && texel) pass.capture_next(last);
                job.launch(pass, kernel);
            }
        });
        context.wait();
        ended = how.repeat - left;
    }
    const double each = watch.milliseconds() / how.repeat;
    progress.reset();

    const Dim3 grid = job.config().grid;
    const Dim3 block = job.config().block;
    const ExecutorKind executor = context.info().executor;
    Json report{{"kernel", kernel.name()},          {"executor", to_string(executor)},
                {"grid", {grid.x, grid.y, grid.z}}, {"block", {block.x, block.y, block.z}},
                {"launches", how.repeat},           {"milliseconds_each", each}};
    if (texel) explain_texel(common, job, last, *texel, executor == ExecutorKind::cuda, report);
    progress.emplace("writing");
    OutputFiles files;
    report["outputs"] = job.save(files);
    progress.reset();
    if (common.json) {
        print(report);
    } else {
        fmt::print("{} on {}: {}x{}x{} blocks of {}x{}x{}, {:.3f} ms{}\n", kernel.name(), to_string(executor), grid.x,
                   grid.y, grid.z, block.x, block.y, block.z, each,
                   how.repeat > 1 ? fmt::format(" each over {} launches", how.repeat) : "");
    }
    commit_after_report(files);
    return 0;
}

}  // namespace texelink::cli
