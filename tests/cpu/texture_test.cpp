#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "builtins.ptx.hpp"
#include "conformance/oracle.hpp"
#include "conformance/recording.hpp"
#include "double/double.hpp"
#include "harness/lookups.hpp"
#include "images.ptx.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "texelink/io/files.hpp"
#include "texelink/texture.cuh"

namespace texelink::test {
namespace {

using probes::word;

void without_checks(ContextOptions& options) { options.checked = false; }

EXECUTOR_TEST("every form of texture, surface and query instruction gives the oracle's values") {
    if (rig.target == Target::cuda_double) double_settings().assemble = false;  // The next test does that, in one go.
    // The surface and query sweeps have, on purpose, forms that the checked mode reports.
    std::optional<Rig> unchecked;
    if (rig.target == Target::cpu) unchecked.emplace(Target::cpu, without_checks);
    Rig* used = &rig;
    // All of them on the best SIMD target, and a different share on each other one.
    std::size_t round = 0;
    const auto sweep = [&] {
        std::size_t index = 0;
        const probes::Visit visit = [&](const probes::Case& one) {
            if ((one.cpu_only && rig.target != Target::cpu) || (round > 0 && ++index % 3 != round % 3)) return;
            CHECK_MESSAGE(
                first_difference(one.probe, run_probe(used->context(), used->options, one.probe), one.expected) == "",
                one.probe.name);
        };
        used = &rig;
        probes::sweep_textures(visit);
        if (unchecked) used = &*unchecked;
        probes::sweep_surfaces(visit);
        probes::sweep_queries(visit);
        ++round;
    };
    rig.target == Target::cpu ? for_each_simd_target(sweep) : sweep();
}

TEST_CASE("ptxas assembles every form in the sweeps and the probes" * Unless{without_program("ptxas")}) {
    std::map<bool, std::string> modules;
    std::size_t count = 0;
    const auto add = [&](const probes::Probe& probe) {
        if (probe.binding == probes::Binding::module) return;
        std::string text = probe_ptx(probe);
        std::string& module = modules[text.find("texmode_independent") != std::string::npos];
        text.insert(text.find("probe(") + 5, std::to_string(++count));
        module += module.empty() ? text : text.substr(text.find(".visible"));
    };
    std::set<std::string> seen;
    const probes::Visit visit = [&](const probes::Case& one) {
        if (one.probe.binding == probes::Binding::object && seen.insert(one.probe.code).second) add(one.probe);
    };
    for (const auto part : {probes::sweep_textures, probes::sweep_surfaces, probes::sweep_queries}) part(visit);
    std::ranges::for_each(probes::open_questions(), add);
    CHECK(count > 1000);
    for (const auto& [independent, text] : modules) {
        const std::filesystem::path file = output_path("forms.ptx");
        write_file(file, std::as_bytes(std::span(text)));
        const ProcessResult result =
            run_process({"ptxas", "-O0", "-arch=sm_90", file, "-o", output_path("forms.cubin")});
        CHECK_MESSAGE(result.status == 0, result.errors.substr(0, 2000));
    }
}

EXECUTOR_TEST("CUDA's own texture and surface functions read the right image, layer and face") {
    const Buffer row = rig.buffer(std::vector{7.0F});
    const Buffer results = rig.buffer(std::vector<float>(31));
    std::array<Image, 7> images;
    std::array<std::uint64_t, 15> handles{row.texture(VK_FORMAT_R32_SFLOAT).handle()};
    std::vector uses{reads(row), writes(results)};
    for (std::size_t i = 0; i < images.size(); ++i) {
        const probes::ShapeForm& shape = probes::shape_forms[i];
        const ImageDesc desc = probes::describe(shape.shape, VK_FORMAT_R32_SFLOAT, {2, 2, 2});
        std::vector<float> texels(desc.packed_size() / 4);
        for (std::size_t k = 0; k < texels.size(); ++k) {
            const std::size_t layer = k * desc.layer_count() / texels.size();
            texels[k] = static_cast<float>(100 * (i + 1) + layer);
        }
        images[i] = rig.context().create_image(image_of(desc, texels));
        handles[1 + i] = images[i].texture().handle();
        handles[8 + i] = images[i].surface().handle();
        uses.push_back(reads(images[i]));
    }
    rig.context().compute(uses, [&](ComputePass& pass) {
        pass.launch(rig.context().load_module(builtins_ptx).kernel(), {}, handles, results.pointer());
    });
    CHECK(values_of<float>(results) == std::vector<float>{7,   100, 100, 100, 200, 200, 200, 200, 200, 300, 300,
                                                          300, 401, 401, 401, 501, 501, 501, 602, 602, 602, 708,
                                                          708, 708, 100, 200, 300, 401, 501, 602, 708});
}

CPU_TEST("floats that span many octaves are cut before they are blended, as the oracle says") {
    for (const VkFormat format : {VK_FORMAT_R32_SFLOAT, VK_FORMAT_R16_SFLOAT}) {
        probes::Random random("octaves");
        const HostImage image = random_image(random, probes::describe(Shape::d3, format, {5, 4, 3}, 3), 36);
        std::vector<Point> points(2000);
        for (Point& point : points)
            point = {random.real(0, 1), random.real(0, 1), random.real(0, 1), 0, random.real(0, 2)};
        const probes::Oracle oracle(image, linear_clamp);
        for_each_simd_target([&] {
            const auto results = look_up(rig, image, linear_clamp, "tex.level", points);
            for (std::size_t i = 0; i < points.size(); ++i) {
                REQUIRE(results[i][0] == std::bit_cast<float>(oracle.sample(
                                             {{points[i].x, points[i].y, points[i].z}, 0, points[i].level})[0]));
            }
        });
    }
}

CPU_TEST("filtered 16-bit codes are divided exactly, and odd floats follow the measured rules") {
    std::vector<std::uint16_t> codes(65536);
    std::vector<Point> centres;
    for (std::uint32_t i = 0; i < codes.size(); ++i) {
        codes[i] = static_cast<std::uint16_t>(i);
        centres.push_back({static_cast<float>(i & 255) + 0.5F, static_cast<float>(i >> 8) + 0.5F});
    }
    const auto values = look_up(rig, image_of({.format = VK_FORMAT_R16_UNORM, .extent = {256, 256}}, codes),
                                {.normalized = false}, "tex", centres);
    for (std::size_t i = 0; i < codes.size(); ++i) REQUIRE(values[i][0] == static_cast<float>(i) / 65535);

    const HostImage odd = image_of({.format = VK_FORMAT_R32_SFLOAT, .extent = {8, 1}},
                                   std::vector{-0.0F, -0.0F, 1e-40F, 1e-40F, INFINITY, 1.0F, NAN, 1.0F});
    for_each_simd_target([&] {
        const auto blended = look_up(rig, odd, {.normalized = false}, "tex", {{1}, {3}, {5}, {7}});
        CHECK(std::array{word(blended[0][0]), word(blended[1][0]), word(blended[2][0]), word(blended[3][0])} ==
              probes::Results{0x80000000, 0, 0x7f800000, 0x7fffffff});
        CHECK(word(look_up(rig, odd, {.normalized = false}, "tld4.r", {{7}})[0][0]) == 0xffffffff);
    });
}

CPU_TEST("a border colour is converted to the image's format as hardware converts it") {
    const auto border = [&](VkFormat format, float value, std::string_view result = "f32") {
        const Sampler sampler = Sampler{.filter = Filter::point, .border = {value}}.with(AddressMode::border);
        return look_up(rig, HostImage({.format = format}), sampler, "tex", {{2, 2}}, result)[0][0];
    };
    CHECK(border(VK_FORMAT_R8_UNORM, 0.5F) == 127.0F / 255);
    CHECK(border(VK_FORMAT_R8_SNORM, -3) == -1);
    CHECK(border(VK_FORMAT_R16_SFLOAT, 1.0009F) == 1);
    CHECK(border(VK_FORMAT_R32_SFLOAT, 1.0009F) == 1.0009F);
    CHECK(word(border(VK_FORMAT_R8_SINT, -200, "s32")) == word(-128));
}

CPU_TEST("each thread may sample through a handle of its own") {
    const Image image = rig.context().create_image(
        image_of({.format = VK_FORMAT_R32_SFLOAT, .extent = {4, 1}}, std::vector<float>{10, 20, 30, 40}));
    const auto typed = [&](AddressMode mode) { return image.texture(point_clamp.with(mode)).as<Texture2D<>>(); };
    const Buffer results = rig.buffer(std::vector<float>(40));
    rig.context().compute({reads(image), writes(results)}, [&](ComputePass& pass) {
        pass.launch(rig.context().load_module(images_ptx).kernel("choose_sampler"), {{1}, {40}},
                    std::array{typed(AddressMode::clamp), typed(AddressMode::wrap), typed(AddressMode::mirror)},
                    results.pointer());
    });
    const std::vector<float> values = values_of<float>(results);
    for (std::size_t i = 0; i < values.size(); ++i) CHECK(values[i] == std::array<float, 3>{40, 20, 30}[i % 3]);
}

CPU_TEST("a surface trap names the kernel, source line, thread and coordinate") {
    const Module module = rig.context().load_module(images_ptx);
    const Image image = rig.context().create_image({.extent = {20, 10}, .name = "small"});
    const auto run = [&](std::string_view kernel) {
        return [&, kernel] {
            rig.context().compute({writes(image)}, [&](ComputePass& pass) {
                pass.launch(module.kernel(kernel), {{2}, {16, 2}}, image.surface());
            });
        };
    };
    const std::vector<std::string> lines = split(read_text_file(source_path("kernels/images.cu")), '\n');
    const auto line = std::ranges::find_if(lines,
                                           [](const std::string& text) {
                                               return text.find("surf2Dwrite(1U, target, 4") != std::string::npos;
                                           }) -
                      lines.begin() + 1;
    check_error(ErrorCode::kernel_fault,
                {"'store_unchecked'", fmt::format("images.cu:{} ", line), "block (1, 0, 0), thread (4, 0, 0)",
                 "x = 80 bytes, y = 0", "image 'small'"},
                run("store_unchecked"));
    check_error(ErrorCode::kernel_fault, {"thread (1, 0, 0)", "looks like texels", "multiply it by 4"},
                run("store_in_texels"));
}

CPU_TEST("a sampler that independent-mode PTX declares has its declared state") {
    const Module module = rig.context().load_module(R"(.version 8.0 .target sm_75, texmode_independent .address_size 64
        .global .texref image;
        .global .samplerref state = { addr_mode_0 = mirror, filter_mode = linear };
        .entry k(.param .u64 out) { .reg .f32 %f<4>; .reg .b64 %rd; ld.param.u64 %rd, [out];
            tex.2d.v4.f32.f32 {%f0, %f1, %f2, %f3}, [image, state, {1.25, 0.5}]; st.global.f32 [%rd], %f0; })");
    const Image image = rig.context().create_image(
        image_of({.format = VK_FORMAT_R32_SFLOAT, .extent = {4, 1}}, std::vector<float>{10, 20, 30, 40}));
    const Buffer result = rig.buffer(std::vector{0.0F});
    const auto run = [&](bool bind) {
        rig.context().compute({reads(image), writes(result)}, [&](ComputePass& pass) {
            if (bind) pass.set(module, "image", image.texture(point_clamp));
            pass.launch(module.kernel(), {}, result.pointer());
        });
    };
    check_error(ErrorCode::kernel_fault, {"not the handle of a texture"}, [&] { run(false); });
    run(true);
    CHECK(values_of<float>(result)[0] == 35);
}

const char* without_recordings() {
    const auto is_recording = [](const std::filesystem::path& path) { return path.extension() == ".json"; };
    return std::ranges::any_of(std::filesystem::directory_iterator(source_path("recordings")), is_recording)
               ? nullptr
               : "no GPU recording has been committed";
}

TEST_CASE("each committed recording is reproduced, but for its listed differences [cpu]" *
          Unless{without_recordings()}) {
    Rig rig(Target::cpu, without_checks);
    for (std::filesystem::path path : std::filesystem::directory_iterator(source_path("recordings"))) {
        if (path.extension() != ".json") continue;
        const probes::Recording recording = probes::read_recording(path);
        path.replace_extension(".differences");
        const std::vector<std::string> listed = split(exists(path) ? read_text_file(path) : "", '\n');
        for (const auto& [probe, outcome] : recording.entries) {
            const std::string difference =
                first_difference(probe, run_probe(rig.context(), rig.options, probe), outcome);
            const bool known = std::ranges::find(listed, probe.name) != listed.end();
            CHECK_MESSAGE(difference.empty() != known, probe.name, ": ",
                          known ? "it agrees now, so take it off the list" : difference);
        }
    }
}

}  // namespace
}  // namespace texelink::test
