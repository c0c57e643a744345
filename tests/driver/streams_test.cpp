// Passes beside an application's other streams, and its CUDA graphs.

#include <fmt/ranges.h>

#include <future>

#include "double/double.hpp"
#include "harness/counting.hpp"
#include "harness/cuda_application.hpp"
#include "interop/core.hpp"
#include "programs.ptx.hpp"

namespace texelink::test {
namespace {

using namespace std::chrono_literals;

constexpr auto invalid = ErrorCode::invalid_argument;

/// One body for the double and for a GPU.
#define CUDA_TEST(name) CUDA_TEST_WITH(DOCTEST_ANONYMOUS(test_body_), name)
#define CUDA_TEST_WITH(function, name)                                    \
    void function(Rig& rig);                                              \
    TEXELINK_TEST_ON(function, name, cuda_double, "cuda double", nullptr) \
    TEXELINK_TEST_ON(function, name, cuda, "cuda", nullptr)               \
    void function(Rig& rig)

std::string violations() { return fmt::format("{}", fmt::join(take_violations(), "; ")); }

CUresult fill(const CudaApplication& application, const Buffer& buffer, unsigned char value) {
    return application.cu.cuMemsetD8Async(buffer.pointer().address(), value, buffer.size(), application.stream);
}

CUDA_TEST("work on a forked stream ends before the rest of the pass, and before Vulkan acquires") {
    const CudaApplication application(rig);
    for (const Transport transport : rig.transports()) {
        const Buffer first = rig.context().create_buffer({.size = 4, .transport = transport});
        const Buffer second = rig.context().create_buffer({.size = 4, .transport = transport});
        CUstream own = nullptr;
        const auto is_behind = [&](CUstream later, CUstream earlier) {
            return rig.target != Target::cuda_double || double_is_behind(later, earlier);
        };
        rig.context().compute({writes(first), writes(second)}, [&](ComputePass& pass) {
            own = pass.stream();
            pass.fork(application.stream);
            CHECK(is_behind(application.stream, own));
            CHECK(fill(application, first, 1) == CUDA_SUCCESS);
            pass.join(application.stream);
            CHECK(is_behind(own, application.stream));
            pass.copy(first, second);
            // The end of the pass joins this one.
            pass.fork(application.stream);
            CHECK(fill(application, first, 2) == CUDA_SUCCESS);
        });
        CHECK(is_behind(own, application.stream));
        CHECK(values_of<unsigned>(first)[0] == 0x02020202);
        CHECK(values_of<unsigned>(second)[0] == 0x01010101);
    }
}

DOUBLE_TEST("a pass that throws still joins its forks") {
    const CudaApplication application(rig);
    const Buffer buffer = rig.context().create_buffer({.size = 4});
    const auto record = [&](ComputePass& pass) {
        pass.fork(application.stream);
        CHECK(fill(application, buffer, 3) == CUDA_SUCCESS);
        throw std::domain_error("given up");
    };
    CHECK_THROWS_AS(rig.context().compute({writes(buffer)}, record), std::domain_error);
    CHECK(values_of<unsigned>(buffer)[0] == 0x03030303);
}

DOUBLE_TEST("the double objects to a stream that is not forked, or not joined") {
    const CudaApplication application(rig);
    const Buffer buffer = rig.context().create_buffer({.size = 4});
    rig.context().compute({writes(buffer)}, [&](ComputePass& pass) {
        CHECK(fill(application, buffer, 1) != CUDA_SUCCESS);
        check_mentions(violations(), {"must be forked"});
        pass.fork(application.stream);
        pass.join(application.stream);
        CHECK(fill(application, buffer, 1) == CUDA_SUCCESS);
        CHECK(!double_is_behind(pass.stream(), application.stream));
    });
    check_mentions(violations(), {"must be joined"});
}

CUDA_TEST("a graph that is captured in one pass runs in later ones, and what it cannot hold is refused") {
    Context& context = rig.context();
    CudaApplication application(rig);
    const Module module = context.load_module(programs_ptx);
    const Kernel add = adder(context);
    for (const Transport transport : rig.transports()) {
        const Image image = context.create_image(counts(transport, {2, 2}));
        const Buffer tensor = context.create_buffer({.size = 16, .transport = transport});
        const Buffer filled = context.create_buffer({.size = 4, .transport = transport});
        const std::array uses{writes(image), writes(tensor), writes(filled)};
        CUgraphExec graph = nullptr;
        context.compute(uses, [&](ComputePass& pass) {
            const auto refused = [](const char* what, const std::function<void()>& action) {
                check_error(invalid, {what, "CUDA graph"}, action);
            };
            const Image depth = context.create_image({.format = VK_FORMAT_D32_SFLOAT, .name = "depth"});
            application.begin_capture(pass.stream());
            adding(add, image, 1)(pass);
            pass.copy(image, tensor);
            refused("join()", [&] { pass.join(application.stream); });
            pass.fork(application.stream);
            CHECK(fill(application, filled, 7) == CUDA_SUCCESS);
            pass.join(application.stream);

            refused("scratch()", [&] { static_cast<void>(pass.scratch(4)); });
            refused("surfaces()", [&] { static_cast<void>(pass.surfaces(image)); });
            refused("set()", [&] { pass.set(module, "offset", 1); });
            refused("host_step()", [&] { pass.host_step([](HostStep&) {}); });
            refused("timer()", [&] { static_cast<void>(pass.timer()); });
            refused("loading a module", [&] { static_cast<void>(context.load_module(programs_ptx)); });
            refused("look-up of a kernel", [&] { static_cast<void>(module.kernel("spin")); });
            refused("making an image", [&] { static_cast<void>(context.create_image({})); });
            refused("transport of image 'depth'", [&] { static_cast<void>(depth.texture()); });
            refused("a hand-off", [&] { context.compute({}, [](ComputePass&) {}); });
            Capture capture;
            pass.capture_next(capture);
            refused("fills a Capture", [&] { adding(add, image, 100)(pass); });
            graph = application.end_capture(pass.stream());
        });
        REQUIRE(graph != nullptr);
        CHECK(all_equal(image, 0));
        for (int i = 0; i < 3; ++i)
            context.compute(uses, [&](ComputePass& pass) { CHECK(application.launch(graph, pass.stream()) == 0); });
        CHECK(all_equal(image, 3));
        CHECK(values_of<unsigned>(tensor) == std::vector(4, 3U));
        CHECK(values_of<unsigned>(filled)[0] == 0x07070707);
        if (rig.target != Target::cuda_double || transport != Transport::shared) continue;
        context.compute({}, [&](ComputePass& pass) { CHECK(application.launch(graph, pass.stream()) != 0); });
        check_mentions(violations(), {"Vulkan must release"});
    }
}

CUDA_TEST("a hand-off on a stream that is capturing is refused, and the capture and the context go on") {
    CudaApplication application(rig);
    ContextOptions options = rig.options;
    options.cuda_stream = application.stream;
    std::optional<Context> context = Context::create(options);
    {
        vulkan::Submitter& submitter = detail::Access::core(*context)->devices.submitter;
        const Kernel add = adder(*context);
        Image image = context->create_image(counts());
        Image staged = context->create_image(counts(Transport::host));
        const auto submitted = [&](const Image& which) {
            vulkan::Recording before(submitter);
            Handoff handoff = context->release(before.get(), {writes(which)});
            before.submit({}, std::array{handoff.release_signal()});
            handoff.submitted();
            return handoff;
        };
        for (Image* each : {&image, &staged}) {
            context->compute({writes(*each)}, adding(add, *each, 1));
            HostImage fives({.format = VK_FORMAT_R32_UINT, .extent = each->extent()});
            for (std::size_t at = 0; at < fives.bytes().size(); at += 4) fives.bytes()[at] = std::byte{5};
            each->upload(fives);
        }
        Image doomed = context->create_image(counts());
        {
            Handoff dropped = submitted(image);
            const Handoff dropped_too = submitted(staged);
            application.begin_capture(application.stream);
            check_error(invalid, {"a hand-off", "capturing"}, [&] { context->compute({}, [](ComputePass&) {}); });
            check_error(invalid, {"compute()", "capturing"}, [&] { dropped.compute(adding(add, image, 100)); });
        }
        doomed = {};
        if (rig.target == Target::cuda_double) double_settings().calls.clear();
        context->wait();
        CHECK((all_equal(image, 5) && all_equal(staged, 5)));
        if (rig.target == Target::cuda_double) CHECK(double_settings().calls["cuMipmappedArrayDestroy"] == 0);
        CHECK(application.end_capture(application.stream) != nullptr);
        context->compute({writes(image)}, adding(add, image, 1));
        CHECK(all_equal(image, 6));
    }
    application.begin_capture(application.stream);
    context.reset();
    CHECK(application.end_capture(application.stream) != nullptr);
}

CUDA_TEST("a capture that a pass leaves open is thrown away, and Vulkan is not left waiting") {
    Context& context = rig.context();
    const CudaApplication application(rig);
    const Kernel add = adder(context);
    const Image image = context.create_image(counts());
    const auto forgetful = [&](ComputePass& pass) {
        adding(add, image, 1)(pass);
        application.begin_capture(pass.stream());
        adding(add, image, 100)(pass);
    };
    check_error(invalid, {"pass 'open'", "thrown away"}, [&] { context.compute({writes(image)}, forgetful, "open"); });
    const auto throwing = [&](ComputePass& pass) {
        forgetful(pass);
        throw std::domain_error("given up");
    };
    CHECK_THROWS_AS(context.compute({writes(image)}, throwing), std::domain_error);
    CHECK(all_equal(image, 2));
}

/// Whether the graph that another thread captures meanwhile, in the global mode, comes out whole.
bool spares_another_capture(Rig& rig, const std::function<void(CUstream)>& action) {
    std::promise<CUstream> begun;
    std::future<CUstream> stream = begun.get_future();
    std::promise<void> acted;
    std::future<bool> whole = std::async(std::launch::async, [&, done = acted.get_future()] {
        CudaApplication application(rig);
        application.begin_capture(application.stream);
        begun.set_value(application.stream);
        done.wait();
        return application.end_capture(application.stream) != nullptr;
    });
    CHECK_NOTHROW(action(stream.get()));
    acted.set_value();
    return whole.get();
}

CUDA_TEST("the library makes, polls and frees while another thread captures in the global mode") {
    CHECK(spares_another_capture(rig, [&](CUstream capturing) {
        // The watchdog asks about a pass that is this slow.
        if (rig.target == Target::cuda_double) double_settings().kernel_time = 250ms;
        round_trip(rig.context());
        rig.context().compute({}, [&](ComputePass& pass) {
            check_error(invalid, {"fork()", "capturing"}, [&] { pass.fork(capturing); });
        });
        rig.context().wait();
    }));
}

DOUBLE_TEST("the application's calls in a pass keep their capture mode, and the double holds them to it") {
    const CudaApplication application(rig);
    CHECK(!spares_another_capture(rig, [&](CUstream) {
        rig.context().compute({}, [&](ComputePass& pass) { application.cu.cuStreamQuery(pass.stream()); });
    }));
    check_mentions(violations(), {"relaxed capture mode"});
}

}  // namespace
}  // namespace texelink::test
