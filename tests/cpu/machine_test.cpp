// How the cpu executor spreads work over threads, and when it spares them.

#include <atomic>
#include <fstream>
#include <numeric>
#include <random>

#include "base/cpu_quota.hpp"
#include "base/interrupt_check.hpp"
#include "cpu/run/stream.hpp"
#include "harness/rig.hpp"
#include "support/process.hpp"
#include "texelink/render/renderer.hpp"
#include "threads.ptx.hpp"

namespace texelink::test {
namespace {

using namespace std::chrono_literals;

std::function<void(ContextOptions&)> unchecked_on(std::uint32_t threads) {
    return [=](ContextOptions& options) {
        options.checked = false;
        options.cpu_threads = threads;
    };
}

Kernel kernel_named(Rig& rig, std::string_view name) { return rig.context().load_module(threads_ptx).kernel(name); }

TEST_CASE("a stream runs each task once and in order, on whichever thread") {
    constexpr int count = 5000;
    std::vector<int> ran;
    std::mt19937 random(1);
    {
        cpu::Stream stream;
        for (int i = 0; i < count; ++i) {
            const std::uint64_t number = stream.push([&ran, i] { ran.push_back(i); }, random() % 2 == 0);
            if (random() % 4 == 0) REQUIRE(stream.work_until(number - random() % 2, 1min));
            if (random() % 16 == 0) REQUIRE(stream.wait(number, 1min));
        }
    }
    std::vector<int> wanted(count);
    std::iota(wanted.begin(), wanted.end(), 0);
    CHECK(ran == wanted);
}

TEST_CASE("a brief task runs at once, unless another is before it") {
    cpu::Stream stream;
    std::thread::id runner;
    stream.push([&] { runner = std::this_thread::get_id(); }, true);
    CHECK(runner == std::this_thread::get_id());

    std::atomic<bool> held = true;
    stream.push([&] { held.wait(true); });
    const std::uint64_t behind = stream.push([] {}, true);
    CHECK(!stream.work_until(behind, {}));
    CHECK(!stream.wait(behind, 1ms));
    held = false;
    held.notify_all();
    CHECK(stream.wait(behind, 1min));
}

TEST_CASE("what a waiter leaves in a stream runs without it") {
    cpu::Stream stream;
    for (int round = 0; round < 20; ++round) {
        // Long enough for the stream's thread to wake, and to find the waiter at work.
        const std::uint64_t first = stream.push([] { std::this_thread::sleep_for(1ms); });
        const std::uint64_t second = stream.push([] {});
        REQUIRE(stream.work_until(first, 1min));
        REQUIRE(stream.wait(second, 1min));
    }
}

TEST_CASE("each block runs once, on any number of threads, and the lowest fault is told [cpu]") {
    for (const std::uint32_t threads : {1U, 3U, 16U}) {
        Rig rig(Target::cpu, unchecked_on(threads));
        const Kernel kernel = kernel_named(rig, "count_blocks");
        const auto count = [&](Dim3 grid, std::size_t room) {
            const Buffer counts = rig.buffer(std::vector(room, 0U));
            rig.context().compute({writes(counts)}, [&](ComputePass& pass) {
                for (int i = 0; i < 10; ++i) pass.launch(kernel, {grid, {3}}, counts.pointer());
            });
            return values_of<unsigned>(counts);
        };
        for (const Dim3 grid : {Dim3{1}, Dim3{2}, Dim3{1, 1, 17}, Dim3{37, 5}, Dim3{7, 11, 61}}) {
            const std::size_t blocks = std::size_t{grid.x} * grid.y * grid.z;
            CHECK(count(grid, blocks) == std::vector(blocks, 30U));
        }
        check_error(ErrorCode::kernel_fault, {"block (34, 12, 0)"}, [&] { count({100, 100}, 1234); });
    }
}

TEST_CASE("a block may wait for the one before it [cpu]") {
    Rig rig(Target::cpu, unchecked_on(2));
    const Kernel kernel = kernel_named(rig, "relay");
    const Buffer turn = rig.buffer(std::vector{0U});
    rig.context().compute({writes(turn)}, [&](ComputePass& pass) { pass.launch(kernel, {{40}}, turn.pointer()); });
    CHECK(values_of<unsigned>(turn) == std::vector{40U});
}

TEST_CASE("a tiny launch has ended when compute() returns, and one that loops never holds it up [cpu]") {
    Rig rig(Target::cpu, unchecked_on(2));
    Renderer renderer = Renderer::create(rig.context());
    const Buffer word = rig.buffer(std::vector{99U});
    const auto start = [&](std::string_view name) {
        const Kernel kernel = kernel_named(rig, name);
        return renderer.begin_frame().start_compute(
            {writes(word)}, [&](ComputePass& pass) { pass.launch(kernel, {}, word.pointer()); });
    };
    Handoff tiny = start("count_blocks");
    CHECK(tiny.ready());
    renderer.begin_frame().finish_compute(std::move(tiny));

    Handoff endless = start("relay");
    CHECK(!endless.ready());
    rig.context().interrupt();
    check_error(ErrorCode::timeout, {"interrupted"},
                [&] { renderer.begin_frame().finish_compute(std::move(endless)); });
}

class AlwaysInterrupts final : public InterruptCheck {
protected:
    bool ask() override { return true; }
};

TEST_CASE("a thread that runs blocks while it waits can still be interrupted [cpu]") {
    Rig rig(Target::cpu, unchecked_on(2));
    const Kernel kernel = kernel_named(rig, "relay");
    const AlwaysInterrupts check;
    // The first block's turn never comes. Which thread has it is left to chance.
    for (int round = 0; round < 4; ++round) {
        const Buffer turn = rig.buffer(std::vector{1U});
        check_error(ErrorCode::timeout, {"interrupted"}, [&] {
            rig.context().compute({writes(turn)},
                                  [&](ComputePass& pass) { pass.launch(kernel, {{2}}, turn.pointer()); });
        });
    }
}

TEST_CASE("a container's quota of CPU time counts as that many cores") {
    using Files = std::vector<std::pair<std::string, std::string>>;
    const auto quota = [](const std::string& groups, Files files) {
        const TemporaryFolder root;
        for (auto& file : files) file.first.insert(0, "sys/fs/cgroup/");
        files.emplace_back("proc/self/cgroup", groups);
        for (const auto& [name, text] : files) {
            std::filesystem::create_directories((root.path / name).parent_path());
            std::ofstream(root.path / name) << text << '\n';
        }
        return platform::cpu_quota(root.path).value_or(0);
    };
    CHECK(quota("0::/", {}) == 0);
    CHECK(quota("0::/", {{"cpu.max", "max 100000"}}) == 0);
    CHECK(quota("0::/", {{"cpu.max", "400000 100000"}}) == 4);
    CHECK(quota("0::/", {{"cpu.max", "5000 100000"}}) == 1);
    CHECK(quota("0::/pod/job", {{"pod/cpu.max", "250000 100000"}, {"pod/job/cpu.max", "800000 100000"}}) == 3);
    const std::string old = "3:cpuset:/other\n2:cpu,cpuacct:/docker/1f\n0::/";
    CHECK(quota(old, {{"cpu/cpu.cfs_quota_us", "200000"}, {"cpu/cpu.cfs_period_us", "100000"}}) == 2);
    CHECK(quota(old, {{"cpu/cpu.cfs_quota_us", "-1"}, {"cpu/cpu.cfs_period_us", "100000"}}) == 0);
    CHECK(quota(old, {{"cpu/other/cpu.cfs_quota_us", "1"}, {"cpu/other/cpu.cfs_period_us", "1"}}) == 0);
}

}  // namespace
}  // namespace texelink::test
