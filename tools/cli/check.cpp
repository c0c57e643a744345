// The check command: sweeps, recording and replay.

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/check_table.hpp"
#include "cli/command.hpp"
#include "conformance/narrow_oracle.hpp"
#include "conformance/recording.hpp"
#include "conformance/sweeps.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "texelink/io/files.hpp"

namespace texelink::cli {
namespace {

using namespace probes;

void check_sharing(Context& context, Transport transport, CheckTable& table) {
    // A transport that even the plainest image cannot have is not on offer here; it has not failed.
    std::string absent;
    try {
        static_cast<void>(context.create_image({.extent = {16, 16}, .transport = transport, .name = "trial"}));
    } catch (const Error& error) {
        absent = error.what();
    }
    SharingCheck sharing(context);
    for (const ShapeForm& form : shape_forms) {
        for (const FormatInfo& format : formats()) {
            const std::string row = fmt::format("both ways, {} transport", to_string(transport));
            for (const ImageDesc& desc : SharingCheck::cases(form.shape, format.format, transport)) {
                const std::string name = fmt::format("{} by {}", to_string(desc), to_string(transport));
                if (!absent.empty()) {
                    table.skip(row, form.shape, absent);
                    continue;
                }
                try {
                    table.count(row, form.shape, name, sharing.run(desc));
                } catch (const Error& error) {
                    // Real GPUs have few linear images, and the cpu executor then takes another transport.
                    const bool expected = error.code() == ErrorCode::unsupported && transport == Transport::shared &&
                                          context.info().executor == ExecutorKind::cpu;
                    if (expected) {
                        table.skip(row, form.shape, "the Vulkan device has no linear form of the image");
                    } else {
                        table.count(row, form.shape, name, error.what());
                    }
                }
            }
        }
    }
}

void check_in_queue(Context& context, CheckTable& table) {
    const std::string row = "both ways, in the queue";
    SharingCheck sharing(context, true);
    for (const ShapeForm& form : shape_forms) {
        for (const FormatInfo& format : formats()) {
            for (const ImageDesc& desc : SharingCheck::cases(form.shape, format.format, Transport::none)) {
                const std::string name = to_string(desc) + " in the queue";
                try {
                    if (!context.info().in_queue) {
                        table.skip(row, form.shape, context.info().in_queue_reason);
                    } else if ((context.create_image(desc).desc().usage & VK_IMAGE_USAGE_STORAGE_BIT) == 0) {
                        table.skip(row, form.shape, fmt::format("the Vulkan device cannot store to {}", format.name));
                    } else {
                        table.count(row, form.shape, name, sharing.run(desc));
                    }
                } catch (const Error& error) {
                    table.count(row, form.shape, name, error.what());
                }
            }
        }
    }
}

/// Those of the command's file, or else the project's own.
std::vector<Probe> probes_for(const CheckCommand& command) {
    if (command.probes.empty()) return open_questions();
    std::vector<Probe> probes;
    for (Recording::Entry& entry : read_recording(command.probes).entries) probes.push_back(std::move(entry.probe));
    return probes;
}

/// In a process of its own, since a fault on a GPU ends CUDA for the whole process.
Outcome run_apart(const ContextOptions& options, ExecutorKind executor, const CheckCommand& command,
                  std::size_t index) {
    Keys words{program_path().string(),
               "check",
               fmt::format("--probe={}", index),
               fmt::format("--executor={}", to_string(executor)),
               fmt::format("--transport={}", to_string(options.transport)),
               "--timeout=5"};
    if (!options.vulkan_device.empty()) words.push_back("--vulkan-device=" + options.vulkan_device);
    if (options.cuda_device) words.push_back(fmt::format("--cuda-device={}", *options.cuda_device));
    if (!command.probes.empty()) words = words + Keys{"--probes=" + command.probes, "--record=" + command.record};
    const ProcessResult child = run_process(words, std::chrono::seconds(30));
    const Json json = Json::parse(child.output, nullptr, false);
    return json.is_object()
               ? outcome_from(json)
               : Outcome{.error = fmt::format("its process ended with status {}: {}", child.status, child.errors)};
}

bool is_lost(Context& context) {
    try {
        context.wait();
        return false;
    } catch (const Error&) {
        return true;
    }
}

Recording record(const ContextOptions& options, const CheckCommand& command) {
    std::vector<Probe> probes = probes_for(command);
    Context context = Context::create(options);
    const ContextInfo& info = context.info();
    Recording recording{std::string(to_string(info.executor)), info.executor_device, info.vulkan_driver};
    for (std::size_t i = 0; i < probes.size(); ++i) {
        // After a fault that was not foreseen, the rest are still worth having.
        const bool apart = probes[i].may_fault || is_lost(context);
        Outcome outcome =
            apart ? run_apart(options, info.executor, command, i) : run_probe(context, options, probes[i]);
        recording.entries.push_back({std::move(probes[i]), std::move(outcome)});
    }
    for (const Form form : command.probes.empty() ? narrow_forms() : std::vector<Form>()) {
        if (const std::optional<Probe> probe = narrow_probe(context, form, narrow_operands(form, 64)))
            recording.entries.push_back({*probe, run_probe(context, options, *probe)});
    }
    write_recording(command.record, recording);
    return recording;
}

void report_filled(const Common& common, const Recording& recording, const std::string& path) {
    const auto errors = std::ranges::count_if(
        recording.entries, [](const Recording::Entry& entry) { return !entry.outcome.error.empty(); });
    if (common.json) {
        print({{"executor", recording.executor}, {"probes", recording.entries.size()}, {"errors", errors}});
    } else {
        fmt::print("recorded {} probes on {} in {}; {} were refused or faulted\n", recording.entries.size(),
                   recording.executor, path, errors);
    }
}

void replay(Context& context, const ContextOptions& options, const Recording& recording, CheckTable& table) {
    for (const auto& [probe, outcome] : recording.entries) {
        const std::string row = probe.name.substr(0, probe.name.find('/'));
        if (probe.may_fault && context.info().executor == ExecutorKind::cuda) {
            table.skip(row, probe.image.desc().shape, "a probe that may fault is replayed on the cpu executor alone");
        } else if (!context.can_run(probe.target)) {
            table.skip(row, probe.image.desc().shape, "this GPU cannot run the probe's target");
        } else {
            table.count(row, probe.image.desc().shape, probe.name,
                        first_difference(probe, run_probe(context, options, probe), outcome));
        }
    }
}

void check_transports(Context& context, const ContextOptions& options, CheckTable& table) {
    if (options.in_queue) check_in_queue(context, table);
    if (options.transport != Transport::automatic) {
        if (options.transport != Transport::none) check_sharing(context, options.transport, table);
        return;
    }
    check_sharing(context, Transport::shared, table);
    if (context.info().executor == ExecutorKind::cuda) check_sharing(context, Transport::buffer, table);
    check_sharing(context, Transport::host, table);
}

template <auto Sweep>
void check_probes(Context& context, const ContextOptions& options, CheckTable& table) {
    Sweep([&](const Case& one) {
        const Shape shape = one.probe.image.desc().shape;
        if (one.cpu_only && context.info().executor != ExecutorKind::cpu) {
            table.skip(one.row, shape, "references, separate samplers and most queries run on the cpu executor alone");
        } else {
            table.count(one.row, shape, one.probe.name,
                        first_difference(one.probe, run_probe(context, options, one.probe), one.expected));
        }
    });
}

Report counting_in(CheckTable& table) {
    return [&table](const Verdict& verdict) {
        if (verdict.skipped) {
            table.skip(verdict.row, verdict.shape, verdict.problem);
        } else {
            table.count(verdict.row, verdict.shape, verdict.name, verdict.problem);
        }
    };
}

template <auto Sweep>
void check_arithmetic(Context& context, const ContextOptions& options, CheckTable& table) {
    Sweep(context, options, counting_in(table));
}

void check_formats(Context& context, const ContextOptions& options, CheckTable& table) {
    std::vector<Link> links{stream_link, host_link};
    if (options.in_queue) links.push_back(queue_link);
    sweep_formats(context, links, counting_in(table));
}

struct Part {
    std::string_view name;
    void (*run)(Context&, const ContextOptions&, CheckTable&);
};

constexpr auto all_parts = std::to_array<Part>({
    {"sharing", check_transports},
    {"textures", check_probes<sweep_textures>},
    {"surfaces", check_probes<sweep_surfaces>},
    {"queries", check_probes<sweep_queries>},
    {"conversions", check_arithmetic<sweep_conversions>},
    {"builtins", check_arithmetic<sweep_builtins>},
    {"formats", check_formats},
});

}  // namespace

int check(const Common& common, const CheckCommand& command) {
    // The sweeps use on purpose the forms that earn a warning, and those that the checked mode reports.
    ContextOptions options = common.context;
    if (options.checked && options.executor != ExecutorKind::cuda) {
        options.executor = ExecutorKind::cpu;
        options.checked = false;
    }
    options.log = [](LogLevel level, std::string_view text) {
        if (level == LogLevel::error) fmt::print(stderr, "texelink: error: {}\n", text);
    };
    if (command.probe) {
        Context context = Context::create(options);
        print(to_json(run_probe(context, options, probes_for(command).at(*command.probe))));
        return 0;
    }
    if (!command.record.empty()) OutputFiles::check(command.record);
    if (!command.probes.empty()) {
        report_filled(common, record(options, command), command.record);
        return 0;
    }
    std::vector<Part> parts;
    for (const std::string& name : command.parts.empty() ? names_of(all_parts) : command.parts)
        parts.push_back(all_parts.at(index_of(name, names_of(all_parts), "part")));
    const std::optional<Recording> earlier =
        command.replay.empty() ? std::nullopt : std::optional(read_recording(command.replay));
    const std::size_t recorded = command.record.empty() ? 0 : record(options, command).entries.size();

    Context context = Context::create(options);
    const ContextInfo& info = context.info();
    if (!common.json) {
        fmt::print("texelink {}\nexecutor  {} ({})\nvulkan    {}, {}\n", TEXELINK_VERSION, to_string(info.executor),
                   info.executor_device, info.vulkan_device, info.vulkan_driver);
        for (const std::string& problem : info.problems) fmt::print("problem   {}\n", problem);
        if (recorded > 0) fmt::print("recorded  {} probes in {}\n", recorded, command.record);
        if (earlier) fmt::print("against   {}\n", escape_controls(earlier->executor + " (" + earlier->device + ")"));
    }
    CheckTable table;
    if (earlier) {
        replay(context, options, *earlier, table);
    } else {
        for (const Part& part : parts) part.run(context, options, table);
    }
    if (common.json) {
        Json report = to_json(info);
        report.update(table.json());
        print(report);
    } else {
        table.print_text();
    }
    return table.status();
}

}  // namespace texelink::cli
