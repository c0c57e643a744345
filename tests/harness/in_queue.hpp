#pragma once

// Tests of kernels in the queue.

#include "double/kernel_launch.hpp"
#include "harness/rig.hpp"
#include "interop/core.hpp"

namespace texelink::test {

/// Why the link cannot be had here, or null. Only Target::cuda has a real one; the others have its double.
inline const char* without_queue(Target target) {
    if (target != Target::cuda) return without(Target::cuda_double);
    if (without(target) != nullptr) return without(target);
    static const std::string reason = []() -> std::string {
        try {
            const Context context = Context::create({.executor = ExecutorKind::cuda, .in_queue = true});
            return context.info().in_queue ? "" : context.info().in_queue_reason;
        } catch (const Error& error) {
            return error.what();
        }
    }();
    return reason.empty() ? nullptr : reason.c_str();
}

/// For a Rig's options.
inline std::function<void(ContextOptions&)> with_queue(Target target) {
    if (target != Target::cuda) return use_kernel_launch;
    return [](ContextOptions& options) { options.in_queue = true; };
}

/// Submits what `record` records, and waits for it.
inline void run_commands(Context& context, const std::function<void(VkCommandBuffer)>& record) {
    detail::Core& core = *detail::Access::core(context);
    vulkan::Recording recording(core.devices.submitter);
    record(recording.get());
    core.queue().wait(recording.submit());
}

/// Records one pass in the queue, and waits for it.
inline void run_in_queue(Context& context, ListRef<Use> uses, const FunctionRef<void(ComputePass&)>& launches) {
    InFlight in_flight;
    run_commands(context, [&](VkCommandBuffer commands) { in_flight = context.record(commands, uses, launches); });
}

}  // namespace texelink::test

#define TEXELINK_QUEUE_TEST_ON(function, name, target, label)                    \
    namespace on_##target {                                                      \
        TEST_CASE(name " [" label "]" * Unless{without_queue(Target::target)}) { \
            Rig rig(Target::target, with_queue(Target::target));                 \
            function(rig);                                                       \
        }                                                                        \
    }
#define TEXELINK_QUEUE_TEST(function, name)                     \
    void function(texelink::test::Rig& rig);                    \
    TEXELINK_QUEUE_TEST_ON(function, name, cpu, "queue double") \
    TEXELINK_QUEUE_TEST_ON(function, name, cuda, "cuda")        \
    void function(texelink::test::Rig& rig)
#define TEXELINK_ONE_QUEUE_TEST(function, name, target, label) \
    void function(texelink::test::Rig& rig);                   \
    TEXELINK_QUEUE_TEST_ON(function, name, target, label)      \
    void function(texelink::test::Rig& rig)

/// One body, with a Rig called `rig` whose context has the link: on its double over the cpu executor, and on a GPU.
#define QUEUE_TEST(name) TEXELINK_QUEUE_TEST(DOCTEST_ANONYMOUS(test_body_), name)
/// On the double alone.
#define QUEUE_DOUBLE_TEST(name) TEXELINK_ONE_QUEUE_TEST(DOCTEST_ANONYMOUS(test_body_), name, cpu, "queue double")
/// On the double, over that of the CUDA driver.
#define BOTH_DOUBLES_TEST(name) TEXELINK_ONE_QUEUE_TEST(DOCTEST_ANONYMOUS(test_body_), name, cuda_double, "cuda double")
