#pragma once

// Runs the kernels of one source file, as each compiler and setting makes them, against results from the host.

#include <algorithm>
#include <cmath>
#include <random>

#include "harness/rig.hpp"

namespace texelink::test {

class Corpus {
public:
    Corpus(Rig& owner, std::string_view ptx) : rig(owner), module(rig.context().load_module(ptx)) {}

    Rig& rig;
    Module module;
    std::mt19937 engine{7};

    template <class T>
    std::vector<T> random(std::size_t count, double low, double high) {
        std::vector<T> values(count);
        for (T& value : values)
            value = static_cast<T>(low + (high - low) * (static_cast<double>(engine()) + 0.5) * 0x1p-32);
        return values;
    }

    /// A vector that is not const stands for a pointer to its values, and gets them back; a const one is only read.
    template <class... Arguments>
    void run(std::string_view kernel, LaunchConfig config, Arguments&&... arguments) {
        const std::tuple passed{pass_in(arguments)...};
        const std::vector<Buffer> buffers = std::exchange(buffers_, {});
        const auto read_backs = std::exchange(read_backs_, {});
        std::vector<Use> uses;
        for (const Buffer& buffer : buffers) uses.push_back(writes(buffer));
        rig.context().compute(uses, [&](ComputePass& pass) {
            std::apply([&](const auto&... each) { pass.launch(module.kernel(kernel), config, each...); }, passed);
        });
        rig.context().wait();
        for (const auto& read_back : read_backs) read_back(buffers);
    }

    /// The address that a vector has in the next run(), for a struct of arguments.
    template <class T>
    std::uint64_t address(std::vector<T>& values) {
        return pass_in(values).address();
    }

private:
    template <class T>
    T pass_in(const T& value) {
        return value;
    }
    template <class T>
    DevicePointer pass_in(const std::vector<T>& values) {
        return buffers_.emplace_back(rig.buffer(values)).pointer();
    }
    template <class T>
    DevicePointer pass_in(std::vector<T>& values) {
        read_backs_.emplace_back(
            [&values, index = buffers_.size()](const std::vector<Buffer>& all) { values = values_of<T>(all[index]); });
        return pass_in(std::as_const(values));
    }

    std::vector<Buffer> buffers_;
    std::vector<std::function<void(const std::vector<Buffer>&)>> read_backs_;
};

/// Each within `tolerance` times the larger of 1 and its expected size.
template <class T>
void check_close(const std::vector<T>& actual, const std::function<double(std::size_t)>& expected,
                 double tolerance = 0) {
    for (std::size_t i = 0; i < actual.size(); ++i) {
        const double wanted = expected(i);
        if (std::fabs(static_cast<double>(actual[i]) - wanted) <= tolerance * std::max(1.0, std::fabs(wanted)))
            continue;
        FAIL_CHECK(fmt::format("value {} is {}, not {}", i, static_cast<double>(actual[i]), wanted));
        return;
    }
    CHECK(!actual.empty());
}

struct CorpusCase {
    std::string name;
    void (*check)(Corpus&);
};

inline void check_cases(Rig& rig, std::string_view ptx, const std::vector<CorpusCase>& cases) {
    Corpus corpus(rig, ptx);
    for (const CorpusCase& one : cases) {
        INFO("kernel ", one.name);
        CHECK_NOTHROW(one.check(corpus));
    }
}

const char* without_clang();
/// PTX from LLVM's own back end.
std::string clang_ptx(const std::string& name, const std::string& optimisation);

}  // namespace texelink::test

/// The cases of NAME.cu, optimised, with -G, and from clang.
#define CORPUS_TESTS(name, cases)                                                                               \
    namespace name##_optimised {                                                                                \
        EXECUTOR_TEST("the " #name " kernels give the host's results") { check_cases(rig, name##_ptx, cases); } \
    }                                                                                                           \
    namespace name##_debug {                                                                                    \
        EXECUTOR_TEST("the " #name " kernels give the host's results with -G") {                                \
            check_cases(rig, name##_debug_ptx, cases);                                                          \
        }                                                                                                       \
    }                                                                                                           \
    CPU_TEST_UNLESS("the " #name " kernels give the host's results from clang", without_clang()) {              \
        for (const std::string level : {"-O2", "-O0"}) check_cases(rig, clang_ptx(#name, level), cases);        \
    }
