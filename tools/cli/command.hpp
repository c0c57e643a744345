#pragma once

// The program's commands, apart from how their options are spelled.

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "cli/kernel_command.hpp"
#include "cli/scene_command.hpp"
#include "support/quantizer.hpp"
#include "texelink/context.hpp"
#include "texelink/explain.hpp"

namespace texelink::cli {

using Json = nlohmann::ordered_json;

/// The options that most commands take.
struct Common {
    ContextOptions context;
    bool json = false;
};

/// What the commands that open a capture take.
struct CaptureCommand {
    std::optional<std::size_t> step;
    std::vector<std::string> sources;
};

struct ReplayCommand {
    CaptureCommand capture;
    std::string explain;
    std::string image;
    double tolerance = 0;
};

/// What `view` and `render` take beside their subject.
struct RenderCommand {
    std::string output = "texelink.png";
    std::string size = "1280x720";
    std::uint32_t frames = 1;
    double seconds = 0;
    std::vector<std::string> settings;
    std::vector<std::string> look;
    std::vector<std::string> files;
    CaptureCommand capture;
    bool ui = false;
    float scale = 0;
    SceneCommand scene;
};

struct RunCommand {
    std::uint32_t repeat = 1;
    std::string explain;
};

struct QuantizeCommand {
    std::string input;
    QuantizerChoice choice;
    std::string output;
    std::string codes;
    std::string scales;
};

struct CheckCommand {
    std::string record;
    std::string replay;
    std::string probes;  ///< A recording whose probes `record` takes, in place of the project's own.
    /// Runs the probe with this index and prints its result; `record` does that for those that may fault.
    std::optional<std::size_t> probe;
    std::vector<std::string> parts;
};

struct BenchCommand {
    std::vector<std::string> names;
    std::uint32_t rounds = 21;
    std::uint32_t shrink = 1;
};

// Each returns the exit status, 0 or 1, or throws.
int view(const Common& common, const KernelCommand& subject, const RenderCommand& look);
int list(const Common& common, const std::string& sample);
int render(const Common& common, const KernelCommand& subject, const RenderCommand& command);
int run(const Common& common, const KernelCommand& command, const RunCommand& how);
int replay_capture(const Common& common, const KernelCommand& subject, const ReplayCommand& command);
/// The last image is the output.
int convert(const Common& common, const std::vector<std::string>& images);
int quantize(const Common& common, const QuantizeCommand& command);
int diff(const Common& common, const std::string& first, const std::string& second, double tolerance,
         const std::string& output);
int info(const Common& common, const std::string& image);
int check(const Common& common, const CheckCommand& command);
int bench(const Common& common, const BenchCommand& command);

void print(const Json& report);
/// JSON has no infinity or NaN, so those become strings.
Json json_number(double value);
Json json_numbers(std::span<const double> values);
Json to_json(const ImageAccess& access);
Json to_json(const ImageDesc& desc);
Json to_json(const ContextInfo& info);

}  // namespace texelink::cli
