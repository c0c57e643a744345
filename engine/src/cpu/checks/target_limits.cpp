#include "cpu/checks/target_limits.hpp"

#include <algorithm>

#include "base/fail.hpp"

namespace texelink::cpu {
namespace {

constexpr std::uint64_t most_shared_bytes = 227U << 10;
constexpr std::uint64_t most_constant_bytes = 64U << 10;

/// An instruction that has this opcode and this modifier, where they are given, needs at least this target.
struct Feature {
    std::string_view opcode;
    std::string_view modifier;
    int capability;
};

// clang-format off
constexpr auto features = std::to_array<Feature>({
    {"redux", "", 80}, {"createpolicy", "", 80}, {"", "L2::cache_hint", 80}, {"", "NaN", 80}, {"", "relu", 80},
    {"", "bf16", 80}, {"", "bf16x2", 80}, {"min", "f16", 80}, {"max", "f16", 80}, {"min", "f16x2", 80},
    {"max", "f16x2", 80}, {"cvt", "f16x2", 80},
    {"", "xorsign", 86},
    {"", "e4m3x2", 89}, {"", "e5m2x2", 89},
    {"", "u16x2", 90}, {"", "s16x2", 90}, {"min", "relu", 90}, {"max", "relu", 90},
    {"add", "bf16", 90}, {"sub", "bf16", 90}, {"mul", "bf16", 90}, {"setp", "bf16", 90},
    {"add", "bf16x2", 90}, {"sub", "bf16x2", 90}, {"mul", "bf16x2", 90}, {"setp", "bf16x2", 90},
    {"", "e2m1x2", 100}, {"", "e2m3x2", 100}, {"", "e3m2x2", 100}, {"", "ue8m0x2", 100},
});
// clang-format on

/// The most that a block can have, from the CUDA programming guide's table of compute capabilities.
std::uint64_t shared_bytes_of(int capability) {
    constexpr auto kibibytes_from = std::to_array<std::pair<int, std::uint64_t>>(
        {{0, 48}, {70, 96}, {75, 64}, {80, 163}, {86, 99}, {87, 163}, {88, 99}, {90, 227}, {120, 99}});
    std::uint64_t kibibytes = 0;
    for (const auto& [first, size] : kibibytes_from) {
        if (first <= capability) kibibytes = size;
    }
    return kibibytes << 10;
}

std::uint64_t shared_bytes_wanted(const Program& program, const LaunchConfig& config) {
    return std::uint64_t{program.shared_bytes} - program.reserved_shared.size + config.shared_bytes;
}

std::uint64_t constant_bytes(const ptx::Module& module) {
    std::uint64_t total = 0;
    for (const ptx::Variable& variable : module.variables) {
        if (variable.space == ptx::Space::constant && !variable.external) total += variable.size;
    }
    return total;
}

}  // namespace

std::string beyond_target(const ptx::Module& module, const ptx::Instruction& instruction) {
    int needed = 0;
    for (const Feature& feature : features) {
        if (!feature.opcode.empty() && feature.opcode != instruction.opcode) continue;
        if (!feature.modifier.empty() && std::ranges::count(instruction.modifiers, feature.modifier) == 0) continue;
        needed = std::max(needed, feature.capability);
    }
    const std::optional<ptx::Target> target = ptx::target_named(module.target);
    if (!target || needed <= target->capability) return {};
    return fmt::format("{}: {} needs sm_{} or newer, and the PTX's target is {}", module.describe(instruction.location),
                       instruction.spelling(), needed, module.target);
}

void check_shared_memory(const Program& program, const LaunchConfig& config) {
    const std::uint64_t wanted = shared_bytes_wanted(program, config);
    if (wanted <= most_shared_bytes) return;
    fail(ErrorCode::invalid_argument, "kernel '{}' asks for {} bytes of shared memory; a block can have {}",
         program.name, wanted, most_shared_bytes);
}

void check_target_limits(const Program& program, const LaunchConfig& config, std::size_t argument_bytes) {
    const ptx::Module& module = *program.module;
    if (!program.unloadable.empty())
        fail(ErrorCode::unsupported, "a GPU could not load kernel '{}': {}", program.name, program.unloadable);
    if (constant_bytes(module) > most_constant_bytes) {
        fail(ErrorCode::unsupported, "a GPU could not load {}: it has {} bytes of constant memory, and may have {}",
             module.name, constant_bytes(module), most_constant_bytes);
    }
    constexpr int first_with_large_parameters = 81;
    constexpr std::size_t small_parameter_bytes = 4096;
    if (module.version < first_with_large_parameters && argument_bytes > small_parameter_bytes) {
        fail(ErrorCode::unsupported,
             "a GPU could not load kernel '{}': it has {} bytes of parameters, and PTX before 8.1 may have 4096",
             program.name, argument_bytes);
    }
    const std::optional<ptx::Target> target = ptx::target_named(module.target);
    const std::uint64_t wanted = shared_bytes_wanted(program, config);
    if (target && wanted > shared_bytes_of(target->capability)) {
        fail(ErrorCode::invalid_argument,
             "kernel '{}' asks for {} bytes of shared memory; on {}, the target of its PTX, a block can have {}",
             program.name, wanted, module.target, shared_bytes_of(target->capability));
    }
}

}  // namespace texelink::cpu
