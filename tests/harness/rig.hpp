#pragma once

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cstring>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "texelink/texelink.hpp"

namespace texelink::test {

/// `cuda_double` is the cuda executor on a strict stand-in for the driver, over lavapipe.
enum class Target { cpu, cuda_double, cuda };

// Each says why a test cannot run here, or is null if it can.
const char* without(Target target);
const char* without_data();
const char* without_nvrtc();
const char* without_program(const char* name);
inline const char* either(const char* first, const char* second) { return first != nullptr ? first : second; }

/// Skips the test, visibly, if there is a reason to.
struct Unless {
    const char* reason;
};
inline doctest::detail::TestCase& operator*(doctest::detail::TestCase& test, Unless unless) {
    return test * doctest::skip(unless.reason != nullptr) * doctest::description(unless.reason);
}

/// The folder of outside reference data, the tests' own files, and where they leave what they made.
std::filesystem::path data_path(const std::string& name);
std::filesystem::path source_path(const std::string& name);
std::filesystem::path output_path(const std::string& name);

/// A context under the validation layer. When it ends, any message from the layer or the double fails the test.
class Rig {
public:
    explicit Rig(Target chosen, const std::function<void(ContextOptions&)>& adjust = {});
    Rig(const Rig&) = delete;
    Rig& operator=(const Rig&) = delete;
    ~Rig();

    Context& context() { return *context_; }
    [[nodiscard]] bool logged(std::string_view text) const;
    /// Those that this executor offers.
    [[nodiscard]] std::vector<Transport> transports();

    template <class T>
    Buffer buffer(const std::vector<T>& values) {
        Buffer made = context().create_buffer({.size = values.size() * sizeof(T)});
        made.upload(std::as_bytes(std::span(values)));
        return made;
    }

    const Target target;
    ContextOptions options;

private:
    mutable std::mutex mutex_;
    std::vector<std::string> log_;
    std::optional<Context> context_;
};

template <class T>
std::vector<T> values_of(std::span<const std::byte> bytes) {
    std::vector<T> values(bytes.size() / sizeof(T));
    std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
    return values;
}

template <class T>
std::vector<T> values_of(const Buffer& buffer) {
    return values_of<T>(buffer.download());
}

/// Checks that `action` throws this code, with each of `parts` in its message.
void check_error(ErrorCode code, const std::vector<std::string>& parts, const std::function<void()>& action);
void check_mentions(const std::string& text, const std::vector<std::string>& parts);

/// While it lives, LeakSanitizer ignores what this thread allocates.
class LeaksExpected {
public:
    LeaksExpected();
    LeaksExpected(const LeaksExpected&) = delete;
    LeaksExpected& operator=(const LeaksExpected&) = delete;
    ~LeaksExpected();  // NOLINT(performance-trivially-destructible): not under the sanitizer.
};

/// Calls `body` with the cpu executor held to each SIMD target that this machine has.
void for_each_simd_target(const std::function<void()>& body);

}  // namespace texelink::test

// Each case has a namespace of its own, since doctest may number its functions by line.
#define TEXELINK_TEST_ON(function, name, target, label, reason)                            \
    namespace on_##target {                                                                \
        TEST_CASE(name " [" label "]" * Unless{either(without(Target::target), reason)}) { \
            Rig rig(Target::target);                                                       \
            function(rig);                                                                 \
        }                                                                                  \
    }
#define TEXELINK_EXECUTOR_TEST(function, name, reason)                   \
    void function(texelink::test::Rig& rig);                             \
    TEXELINK_TEST_ON(function, name, cpu, "cpu", reason)                 \
    TEXELINK_TEST_ON(function, name, cuda_double, "cuda double", reason) \
    TEXELINK_TEST_ON(function, name, cuda, "cuda", reason)               \
    void function(texelink::test::Rig& rig)
#define TEXELINK_ONE_TEST(function, name, target, label, reason) \
    void function(texelink::test::Rig& rig);                     \
    TEXELINK_TEST_ON(function, name, target, label, reason)      \
    void function(texelink::test::Rig& rig)

/// One body, with a Rig called `rig`, as a test case for each executor.
#define EXECUTOR_TEST(name) EXECUTOR_TEST_UNLESS(name, nullptr)
#define EXECUTOR_TEST_UNLESS(name, reason) TEXELINK_EXECUTOR_TEST(DOCTEST_ANONYMOUS(test_body_), name, reason)
#define CPU_TEST(name) CPU_TEST_UNLESS(name, nullptr)
#define CPU_TEST_UNLESS(name, reason) TEXELINK_ONE_TEST(DOCTEST_ANONYMOUS(test_body_), name, cpu, "cpu", reason)
#define DOUBLE_TEST(name) TEXELINK_ONE_TEST(DOCTEST_ANONYMOUS(test_body_), name, cuda_double, "cuda double", nullptr)
#define GPU_TEST(name) TEXELINK_ONE_TEST(DOCTEST_ANONYMOUS(test_body_), name, cuda, "cuda", nullptr)
