#include "scene/sieve.hpp"

#include <cmath>

#include "interop/queue.hpp"
#include "sieve.ptx.hpp"

namespace texelink::scene {
namespace {

constexpr std::uint64_t most_indices = std::uint64_t{1} << 26;
/// Each instance costs a draw for each camera.
constexpr std::uint64_t least_triangles_an_instance = 128;

const VkPhysicalDeviceProperties& properties_of(Context& context) {
    return detail::Queue(context).device().adapter.properties;
}

/// Those that one camera draws.
std::uint64_t index_count(const Geometry& geometry) {
    std::uint64_t count = 0;
    for (const Batch& batch : geometry.batch_list) count += std::uint64_t{batch.index_count} * batch.instance_count;
    return count;
}

std::vector<unsigned> starts_of(const Geometry& geometry) {
    std::vector<unsigned> starts{0};
    for (const Batch& batch : geometry.batch_list) {
        for (unsigned copy = 0; copy < batch.instance_count; ++copy)
            starts.push_back(starts.back() + batch.index_count);
    }
    return starts;
}

}  // namespace

bool Sieve::is_worthwhile(Context& context, const Geometry& geometry, unsigned cameras, Extent size) {
    const std::uint64_t triangles = index_count(geometry) / 3;
    return properties_of(context).deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU &&
           2 * triangles >= std::uint64_t{size.width} * size.height &&
           triangles >= least_triangles_an_instance * geometry.instance_count &&
           3 * triangles * cameras <= most_indices;
}

Sieve::Sieve(Context& context, const Geometry& geometry, unsigned cameras, Extent size)
    : indices(table_for<unsigned>(context, index_count(geometry) * cameras, "sifted indices")),
      draws(table_for<Draw>(context, std::size_t{3} * geometry.instance_count * cameras, "sifted draws")),
      cameras_(cameras),
      grid_{.size = on_device(glm::vec2(size.width, size.height)),
            .step = std::exp2(-static_cast<float>(properties_of(context).limits.subPixelPrecisionBits))},
      starts_(table_of(context, starts_of(geometry), "starts of instances")),
      sift_(context.load_module(sieve_ptx, "sieve.ptx").kernel("sift")) {}

void Sieve::update(Frame& frame, const Geometry& geometry, const Buffer& eyes) {
    uses_.assign({reads(eyes), reads(geometry.reaches), reads(starts_), overwrites(indices), overwrites(draws)});
    geometry.list(uses_);
    const auto launch = [&](ComputePass& pass) {
        pass.launch(sift_, {.grid = {geometry.instance_count, cameras_}, .block = {Chunk::size}}, geometry.world(eyes),
                    geometry.reaches.pointer(), starts_.pointer(), grid_, indices.pointer(), draws.pointer());
    };
    frame.compute(uses_, launch, "sift triangles");
}

}  // namespace texelink::scene
