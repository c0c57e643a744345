#pragma once

// Generated cases, with their expected values, for every instruction form and every kind of image.

#include <functional>
#include <optional>

#include "conformance/probe.hpp"

namespace texelink::probes {

struct Case {
    std::string row;  ///< Where it counts in a table of results; the column is the image's shape.
    Probe probe;
    Outcome expected{};
    bool cpu_only = false;  ///< NVIDIA's driver cannot load or bind it.
};
using Visit = std::function<void(const Case&)>;

void sweep_textures(const Visit& visit);
void sweep_surfaces(const Visit& visit);
void sweep_queries(const Visit& visit);

/// The result of a case that judges itself.
struct Verdict {
    std::string row;
    std::string name;
    std::string problem;  ///< Empty for a pass; for a skip, the reason.
    bool skipped = false;
    std::optional<Shape> shape{};  ///< Of its image, if it has one.
};
using Report = std::function<void(const Verdict&)>;

/// `options` are those of the context.
void sweep_conversions(Context& context, const ContextOptions& options, const Report& report);
void sweep_builtins(Context& context, const ContextOptions& options, const Report& report);

/// Runs a pass by a hand-off, or in the queue, where it also waits for it.
void run_pass(Context& context, bool in_queue, ListRef<Use> uses, const FunctionRef<void(ComputePass&)>& launches);

/// A way for a pass to reach images.
struct Link {
    std::string_view name;
    Transport transport;  ///< That images ask for.
    bool in_queue = false;
};
inline constexpr Link stream_link{.name = "stream", .transport = Transport::automatic};
inline constexpr Link host_link{.name = "host", .transport = Transport::host};
inline constexpr Link queue_link{.name = "queue", .transport = Transport::none, .in_queue = true};

/// Each of engine_formats() in each shape, and video frames, on each link.
void sweep_formats(Context& context, const std::vector<Link>& links, const Report& report);

/// The coordinate operand for a shape: x, y and z are in %i0 to %i2, and the layer in %i3.
std::string coordinates(const ShapeForm& form);

/// Sends coordinate-coded texels from Vulkan to kernels and back, through every layer and level.
class SharingCheck {
public:
    /// With `in_queue` the passes go through Context::record(), and the images need no transport.
    explicit SharingCheck(Context& context, bool in_queue = false);

    /// The sizes at which a shape is tried.
    static std::vector<ImageDesc> cases(Shape shape, VkFormat format, Transport transport);
    /// Empty if all is well, else the first thing wrong. Throws if the image cannot be created.
    std::string run(const ImageDesc& desc);

private:
    Context& context_;
    Module module_;
    bool in_queue_;
};

/// Probes of behaviour that only hardware can settle; docs/verification.md lists the questions.
std::vector<Probe> open_questions();

}  // namespace texelink::probes
