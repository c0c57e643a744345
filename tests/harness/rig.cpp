#include "harness/rig.hpp"

#include <hwy/targets.h>

#include <algorithm>

#include "base/platform.hpp"
#include "cpu/jit/runner.hpp"
#include "cpu/simd/ops.hpp"
#include "double/double.hpp"
#include "double/kernel_launch.hpp"
#include "harness/instruction_sets.hpp"
#include "support/process.hpp"
#include "support/scoped_variable.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

namespace texelink::test {
namespace {

namespace fs = std::filesystem;

/// For the tests and the programs that they run, in place of the user's own.
const ScopedVariable kernel_cache("TEXELINK_KERNEL_CACHE", output_path("kernel-cache"));

bool starts(const ContextOptions& options) {
    try {
        Context::create(options);
        return true;
    } catch (const Error&) {
        return false;
    }
}

}  // namespace

const char* without(Target target) {
    static const bool gpu = starts({.executor = ExecutorKind::cuda});
    static const bool lavapipe = starts({.executor = ExecutorKind::cpu, .vulkan_device = "llvmpipe"});
    if (target == Target::cuda && !gpu) return "no NVIDIA GPU";
    return target == Target::cuda_double && !lavapipe ? "the driver's double needs lavapipe" : nullptr;
}

const char* without_data() {
    return platform::environment("TEXELINK_TEST_DATA").empty() ? "no reference data: pass --data DIR to scripts/test"
                                                               : nullptr;
}

const char* without_nvrtc() {
    static const bool present = !nvrtc_version().empty();
    return present ? nullptr : "no NVRTC";
}

const char* without_program(const char* name) {
    return run_process({"sh", "-c", fmt::format("command -v {}", name)}).status == 0
               ? nullptr
               : "a program that it needs is not on PATH";
}

fs::path data_path(const std::string& name) { return fs::path(platform::environment("TEXELINK_TEST_DATA")) / name; }
fs::path source_path(const std::string& name) {
    return program_path().parent_path().parent_path() / "share/texelink/tests" / name;
}

fs::path output_path(const std::string& name) {
    const fs::path path = program_path().parent_path().parent_path() / "test-output" / name;
    fs::create_directories(path.parent_path());
    return path;
}

Rig::Rig(Target chosen, const std::function<void(ContextOptions&)>& adjust)
    : target(chosen),
      options{.executor = chosen == Target::cpu ? ExecutorKind::cpu : ExecutorKind::cuda, .validation = true} {
    options.log = [this](LogLevel /*level*/, std::string_view text) {
        const std::scoped_lock lock(mutex_);
        log_.emplace_back(text);
    };
    options.checked = target == Target::cpu;
    if (target == Target::cuda_double) use_double(options);
    if (adjust) adjust(options);
    context_.emplace(Context::create(options));
}

Rig::~Rig() {
    context_.reset();
    for (const std::string& text : log_) {
        if (text.starts_with("profile: these")) MESSAGE(text);
    }
    std::vector<std::string> complaints = target == Target::cuda_double ? double_report() : std::vector<std::string>();
    std::ranges::copy(take_kernel_launch_violations(), std::back_inserter(complaints));
    std::ranges::copy_if(log_, std::back_inserter(complaints),
                         [](const std::string& text) { return text.starts_with("validation:"); });
    for (std::size_t i = 0; i < std::min<std::size_t>(complaints.size(), 5); ++i) FAIL_CHECK(complaints[i]);
}

bool Rig::logged(std::string_view text) const {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(log_, [&](const std::string& entry) { return entry.find(text) != std::string::npos; });
}

std::vector<Transport> Rig::transports() {
    if (context().create_image({.extent = {4, 4}}).transport() == Transport::host) return {Transport::host};
    if (target == Target::cpu) return {Transport::shared, Transport::host};
    return {Transport::shared, Transport::buffer, Transport::host};
}

void check_mentions(const std::string& text, const std::vector<std::string>& parts) {
    for (const std::string& part : parts)
        CHECK_MESSAGE(text.find(part) != std::string::npos, "'", part, "' is not in: ", text);
}

void check_error(ErrorCode code, const std::vector<std::string>& parts, const std::function<void()>& action) {
    try {
        action();
        FAIL_CHECK("nothing was thrown; expected an error with ", parts.empty() ? "" : parts[0]);
    } catch (const Error& error) {
        CHECK_MESSAGE(error.code() == code, std::string(error.what()));
        check_mentions(error.what(), parts);
    }
}

#ifdef __SANITIZE_ADDRESS__
LeaksExpected::LeaksExpected() { __lsan_disable(); }
LeaksExpected::~LeaksExpected() { __lsan_enable(); }
#else
LeaksExpected::LeaksExpected() = default;
LeaksExpected::~LeaksExpected() = default;
#endif

// Most tests' launches are too small to be given machine code by default.
[[maybe_unused]] const cpu::jit::Policy default_policy = cpu::jit::policy().exchange(cpu::jit::Policy::always);

namespace {

/// Each round takes away the best target that is left.
void for_each_subset_of_targets(const std::function<void()>& body) {
    struct Restore {
        Restore() = default;
        Restore(const Restore&) = delete;
        Restore& operator=(const Restore&) = delete;
        ~Restore() {
            hwy::SetSupportedTargetsForTest(0);
            cpu::jit::policy() = cpu::jit::Policy::always;
        }
    };
    const Restore restore;
    for (std::int64_t targets = hwy::SupportedTargets(); targets != 0; targets &= targets - 1) {
        hwy::SetSupportedTargetsForTest(targets);
        body();
    }
}

}  // namespace

void for_each_instruction_set(const std::function<void()>& body) {
    std::set<cpu::jit::InstructionSet> seen{cpu::jit::InstructionSet::none};
    for_each_subset_of_targets([&] {
        if (!seen.insert(cpu::jit::instruction_set()).second) return;
        INFO("machine code for ", std::string(cpu::simd_target_name()));
        body();
    });
}

void for_each_simd_target(const std::function<void()>& body) {
    for_each_instruction_set(body);
    std::set<std::string> seen;
    for_each_subset_of_targets([&] {
        const std::string name = cpu::simd_target_name();
        if (!seen.insert(name).second) return;
        cpu::jit::policy() = cpu::jit::Policy::never;
        INFO("SIMD target ", name);
        body();
    });
}

}  // namespace texelink::test
