#include "cli/capture_commands.hpp"

#include <nlohmann/json.hpp>

#include "replay/capture_source.hpp"
#include "support/text.hpp"

namespace texelink::cli {
namespace {

using Kind = CapturedResource::Kind;

std::string_view kind_of(const CapturedResource& resource) {
    return std::array{"image", "buffer", "memory", "variable"}.at(static_cast<std::size_t>(resource.kind));
}

Keys names_in(const CapturedPass& pass, const std::vector<std::size_t>& resources) {
    Keys names;
    for (const std::size_t r : resources) names.push_back(pass.resources[r].name);
    return names;
}

void print_step(const replay::Step& step) {
    const CapturedStep& recorded = step.recorded();
    const auto& [grid, block, shared_bytes] = recorded.config;
    std::string line = fmt::format("  step {}: {}", step.index + 1, recorded.name);
    if (step.is_launch())
        line += fmt::format(", {}x{}x{} blocks of {}x{}x{}", grid.x, grid.y, grid.z, block.x, block.y, block.z);
    if (recorded.milliseconds > 0) line += fmt::format(", {:.3f} ms", recorded.milliseconds);
    // Whether a buffer that is written is also read is not known.
    std::vector<std::size_t> inputs = step.inputs();
    for (const std::size_t r : step.outputs()) {
        if (step.pass.resources[r].kind != Kind::image) std::erase(inputs, r);
    }
    if (const Keys read = names_in(step.pass, inputs); !read.empty())
        line += fmt::format("; reads {}", fmt::join(read, ", "));
    if (const Keys written = names_in(step.pass, step.outputs()); !written.empty())
        line += fmt::format("; writes {}", fmt::join(written, ", "));
    fmt::print("{}{}\n", line, recorded.faulted ? "; faults" : "");
}

void print_pass(const CapturedPass& pass, std::span<const replay::Step> steps) {
    fmt::print("pass {}{}, on {}{}\n", pass.number, pass.name.empty() ? "" : " '" + pass.name + "'", pass.executor,
               pass.checked ? ", checked" : "");
    if (!pass.obstacle.empty()) fmt::print("  not replayable: {}\n", pass.obstacle);
    if (!pass.fault.empty()) fmt::print("  fault: {}\n", pass.fault);
    if (pass.is_cut) fmt::print("  the capture was full before its end\n");
    for (const CapturedResource& resource : pass.resources) {
        if (resource.kind == Kind::variable && resource.name.starts_with('$')) continue;
        fmt::print("  {} '{}': {}{}\n", kind_of(resource), resource.name,
                   resource.is_image() ? to_string(resource.desc) : fmt::format("{} bytes", resource.size),
                   resource.writable ? "" : ", read only");
    }
    for (const replay::Step& step : steps) print_step(step);
}

Json describe(const replay::Step& step) {
    const CapturedStep& recorded = step.recorded();
    Json json{{"step", step.index + 1},
              {"kind", std::array{"launch", "copy", "set", "outside"}.at(static_cast<std::size_t>(recorded.kind))},
              {"name", recorded.name},
              {"milliseconds", json_number(recorded.milliseconds)},
              {"faulted", recorded.faulted},
              {"inputs", names_in(step.pass, step.inputs())},
              {"outputs", names_in(step.pass, step.outputs())}};
    if (!step.is_launch()) return json;
    const auto& [grid, block, shared_bytes] = recorded.config;
    json["module"] = step.pass.modules[recorded.module].name;
    json["grid"] = {grid.x, grid.y, grid.z};
    json["block"] = {block.x, block.y, block.z};
    return json;
}

Json describe(const CapturedPass& pass, std::span<const replay::Step> steps) {
    Json json{{"number", pass.number},
              {"name", pass.name},
              {"executor", pass.executor},
              {"device", pass.device},
              {"replayable", pass.obstacle.empty()},
              {"obstacle", pass.obstacle},
              {"fault", pass.fault},
              {"cut", pass.is_cut},
              {"resources", Json::array()},
              {"steps", Json::array()}};
    for (const CapturedResource& resource : pass.resources) {
        Json entry{{"name", resource.name},
                   {"kind", kind_of(resource)},
                   {"bytes", resource.size},
                   {"writable", resource.writable}};
        if (resource.is_image()) entry.update(to_json(resource.desc));
        json["resources"].push_back(std::move(entry));
    }
    for (const replay::Step& step : steps) json["steps"].push_back(describe(step));
    return json;
}

}  // namespace

int describe_capture(const Common& common, const std::string& path) {
    const CaptureFile file(path);
    file.verify();
    const replay::Timeline timeline(file);
    std::span<const replay::Step> rest = timeline.steps();
    if (!common.json) {
        fmt::print("{}: a capture of {} pass{}, with {} step{}\n", escape_controls(path), file.passes().size(),
                   file.passes().size() == 1 ? "" : "es", rest.size(), rest.size() == 1 ? "" : "s");
    }
    Json report{{"type", "capture"}, {"passes", Json::array()}};
    for (const CapturedPass& pass : file.passes()) {
        const auto next = std::ranges::find_if(rest, [&](const replay::Step& step) { return &step.pass != &pass; });
        const std::span<const replay::Step> steps(rest.begin(), next);
        rest = rest.subspan(steps.size());
        if (common.json) {
            report["passes"].push_back(describe(pass, steps));
        } else {
            print_pass(pass, steps);
        }
    }
    if (common.json) print(report);
    return 0;
}

std::vector<stage::KernelFile> source_files(const KernelCommand& subject, const CaptureCommand& command) {
    std::vector<stage::KernelFile> files;
    KernelCommand compiled = subject;
    for (const std::string& source : command.sources) {
        compiled.file = source;
        files.push_back(kernel_file(compiled));
    }
    return files;
}

OpenedCapture open_capture(const Common& common, const KernelCommand& subject, const CaptureCommand& command,
                           bool may_be_file) {
    if (!may_be_file || !is_capture_file(subject.file)) {
        if (command.step || !command.sources.empty())
            usage_error("--step and --source are for a capture, which '{}' is not", subject.file);
        return {};
    }
    if (!subject.arguments.empty()) usage_error("a capture is opened alone; list images beside it with --open");
    const std::vector<stage::KernelFile> sources = source_files(subject, command);
    Keys words = words_of(subject);
    Keys files{subject.file};
    for (const stage::KernelFile& source : sources) {
        words.insert(words.end(), {"--source", source.path.string()});
        for (const std::filesystem::path& path : source.sources()) files.push_back(path.string());
    }
    auto source = std::make_unique<replay::CaptureSource>(subject.file, common.context, sources, words);
    const replay::Timeline& timeline = source->timeline();
    const replay::Step& step = command.step ? timeline.numbered(*command.step) : timeline.conclusion();
    inspector::Subject first = source->describe(step.title());
    const bool has_image = std::ranges::any_of(step.pass.resources, [&](const CapturedResource& resource) {
        return resource.is_image() && resource.at(step.place) != nullptr;
    });
    return {std::move(source), std::move(first), has_image, std::move(files)};
}

void require_picture(const OpenedCapture& capture) {
    if (!capture.has_image) usage_error("step {} has no image to draw; choose another with --step", capture.first.name);
}

}  // namespace texelink::cli
