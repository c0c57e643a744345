// The check command: sweeps, recording and replay.

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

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

struct Tally {
    std::size_t passed = 0;
    std::size_t failed = 0;
    std::size_t skipped = 0;

    [[nodiscard]] std::size_t total() const { return passed + failed + skipped; }
    [[nodiscard]] std::string text() const {
        if (failed > 0) return fmt::format("{}/{} FAIL", failed, failed + passed);
        if (passed > 0) return fmt::format("{} ok", passed);
        return skipped > 0 ? "skipped" : "-";
    }
};

/// A shape, or none for arithmetic.
using Column = std::optional<Shape>;

/// Results by operation and shape.
class Table {
public:
    /// `problem` is empty for a pass.
    void count(const std::string& row, Column shape, const std::string& name, const std::string& problem) {
        for (Tally* tally : {&cell(row, shape), &total_}) ++(problem.empty() ? tally->passed : tally->failed);
        if (!problem.empty()) failures_.push_back(fmt::format("{}: {}", name, problem));
    }

    void skip(const std::string& row, Column shape, const std::string& reason) {
        for (Tally* tally : {&cell(row, shape), &total_}) ++tally->skipped;
        ++skips_[reason];
    }

    [[nodiscard]] int status() const { return total_.failed == 0 && total_.passed > 0 ? 0 : 1; }

    void print_text() const {
        constexpr std::size_t most_listed = 40;
        const auto is_arithmetic = [](const Row& row) { return row.second.back().total() > 0; };
        if (!std::ranges::all_of(rows_, is_arithmetic)) {
            fmt::print("\n{:<28}", "");
            for (const ShapeForm& form : shape_forms) fmt::print("{:>12}", to_string(form.shape));
        }
        for (const Row& row : rows_) {
            fmt::print("\n{:<28}", row.first);
            const std::span<const Tally> cells = row.second;
            for (const Tally& tally : is_arithmetic(row) ? cells.last(1) : cells.first(shape_forms.size()))
                fmt::print("{:>12}", tally.text());
        }
        fmt::print("\n\n");
        for (std::size_t i = 0; i < std::min(failures_.size(), most_listed); ++i)
            fmt::print("FAIL {}\n", escape_controls(failures_[i]));
        if (failures_.size() > most_listed)
            fmt::print("... and {} more; --json lists them all\n", failures_.size() - most_listed);
        for (const auto& [reason, count] : skips_) fmt::print("skipped {}: {}\n", count, escape_controls(reason));
        fmt::print("{} passed, {} failed, {} skipped\n", total_.passed, total_.failed, total_.skipped);
    }

    [[nodiscard]] Json json() const {
        Json report{{"passed", total_.passed},
                    {"failed", total_.failed},
                    {"skipped", total_.skipped},
                    {"failures", failures_},
                    {"skips", skips_}};
        for (const auto& [row, cells] : rows_) {
            for (std::size_t column = 0; column < cells.size(); ++column) {
                const auto& [passed, failed, skipped] = cells[column];
                if (cells[column].total() == 0) continue;
                report["results"].push_back(
                    {{"operation", row},
                     {"shape", column < shape_forms.size() ? Json(to_string(shape_forms[column].shape)) : Json()},
                     {"passed", passed},
                     {"failed", failed},
                     {"skipped", skipped}});
            }
        }
        return report;
    }

private:
    Tally& cell(const std::string& row, Column shape) {
        auto found = std::ranges::find(rows_, row, &Row::first);
        if (found == rows_.end()) found = rows_.insert(rows_.end(), {row, {}});
        return found->second[shape ? static_cast<std::size_t>(*shape) : shape_forms.size()];
    }

    using Row = std::pair<std::string, std::array<Tally, shape_forms.size() + 1>>;
    std::vector<Row> rows_;
    Tally total_;
    std::vector<std::string> failures_;
    std::map<std::string, std::size_t> skips_;
};

void check_sharing(Context& context, Transport transport, Table& table) {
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
                try {
                    absent.empty() ? table.count(row, form.shape, name, sharing.run(desc))
                                   : table.skip(row, form.shape, absent);
                } catch (const Error& error) {
                    // Real GPUs have few linear images, and the cpu executor then takes another transport.
                    const bool expected = error.code() == ErrorCode::unsupported && transport == Transport::shared &&
                                          context.info().executor == ExecutorKind::cpu;
                    expected ? table.skip(row, form.shape, "the Vulkan device has no linear form of the image")
                             : table.count(row, form.shape, name, error.what());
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

void replay(Context& context, const ContextOptions& options, const Recording& recording, Table& table) {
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

void run_part(Context& context, const ContextOptions& options, std::size_t part, Table& table) {
    if (part == 0) {
        const bool cuda = context.info().executor == ExecutorKind::cuda;
        for (const Transport transport : {Transport::shared, Transport::buffer, Transport::host}) {
            if (options.transport == Transport::automatic ? cuda || transport != Transport::buffer
                                                          : transport == options.transport)
                check_sharing(context, transport, table);
        }
        return;
    }
    const auto report = [&](const Verdict& verdict) {
        if (verdict.skipped) {
            table.skip(verdict.row, verdict.shape, verdict.problem);
        } else {
            table.count(verdict.row, verdict.shape, verdict.name, verdict.problem);
        }
    };
    if (part == 6) {
        sweep_formats(context, stream_links(context), report);
        return;
    }
    if (part > 3) {
        (part == 4 ? sweep_conversions : sweep_builtins)(context, options, report);
        return;
    }
    std::array{sweep_textures, sweep_surfaces, sweep_queries}[part - 1]([&](const Case& one) {
        const Shape shape = one.probe.image.desc().shape;
        if (one.cpu_only && context.info().executor != ExecutorKind::cpu) {
            table.skip(one.row, shape, "references, separate samplers and most queries run on the cpu executor alone");
        } else {
            table.count(one.row, shape, one.probe.name,
                        first_difference(one.probe, run_probe(context, options, one.probe), one.expected));
        }
    });
}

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
    const Keys all_parts{"sharing", "textures", "surfaces", "queries", "conversions", "builtins", "formats"};
    std::vector<std::size_t> parts;
    for (const std::string& name : command.parts.empty() ? all_parts : command.parts)
        parts.push_back(index_of(name, all_parts, "part"));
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
    Table table;
    if (earlier) replay(context, options, *earlier, table);
    for (const std::size_t part : earlier ? std::vector<std::size_t>() : parts) run_part(context, options, part, table);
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
