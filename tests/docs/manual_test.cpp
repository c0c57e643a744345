// What the manual shows is true: its code is the samples', and they draw what it says.

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

#include "cli/shell.hpp"
#include "mesh.frag.spv.hpp"
#include "mesh.vert.spv.hpp"
#include "texelink/io/image_file.hpp"
#include "texelink/render/camera.hpp"
#include "texelink/render/mesh.hpp"
#include "texelink/render/renderer.hpp"

namespace texelink::test {
namespace {

using Lines = std::vector<std::string>;

std::filesystem::path in_checkout(const std::string& name) { return source_path("../" + name); }

/// Without their indentation, and without those that are empty.
Lines lines_of(const std::string& name) {
    std::istringstream text(read_text_file(in_checkout(name)));
    Lines lines;
    for (std::string line; std::getline(text >> std::ws, line);) lines.push_back(line);
    return lines;
}

/// The tutorial's blocks of code, by the file that the comment above each names.
std::map<std::string, std::vector<Lines>> tutorial_excerpts() {
    const std::string opening = "<!-- from ";
    const Lines page = lines_of("docs/tutorial.md");
    std::map<std::string, std::vector<Lines>> excerpts;
    for (auto line = page.begin(); line != page.end(); ++line) {
        if (!line->starts_with("```")) continue;
        const auto end = std::find(line + 1, page.end(), "```");
        REQUIRE(end != page.end());
        if (*line != "```sh") {
            const std::string& comment = *(line - 1);
            REQUIRE_MESSAGE(comment.starts_with(opening), "this block does not name its file: ", *(line + 1));
            const std::string file = comment.substr(opening.size(), comment.find(" -->") - opening.size());
            excerpts[file].emplace_back(line + 1, end);
        }
        line = end;
    }
    return excerpts;
}

TEST_CASE("manual: each block of the tutorial stands in its sample") {
    for (const auto& [file, blocks] : tutorial_excerpts()) {
        const Lines source = lines_of(file);
        for (const Lines& block : blocks) {
            const bool found = !std::ranges::search(source, block).empty();
            CHECK_MESSAGE(found, file, " lacks the block that begins: ", block.at(0));
        }
    }
}

TEST_CASE("manual: the tutorial shows the first two samples whole") {
    auto excerpts = tutorial_excerpts();
    for (const std::string folder : {"samples/01-kernel/", "samples/02-window/"}) {
        for (const auto& entry : std::filesystem::directory_iterator(in_checkout(folder))) {
            if (!entry.is_regular_file() || entry.path().extension() == ".png") continue;
            const std::string file = folder + entry.path().filename().string();
            Lines source = lines_of(file);
            while (source.at(0).starts_with("// ")) source.erase(source.begin());
            Lines shown;
            for (const Lines& block : excerpts[file]) shown.insert(shown.end(), block.begin(), block.end());
            CHECK_MESSAGE(shown == source, file);
        }
    }
}

double srgb_of(double light) { return light <= 0.0031308 ? 12.92 * light : 1.055 * std::pow(light, 1 / 2.4) - 0.055; }

void check_color(const HostImage& image, TexelIndex at, const std::array<double, 3>& expected, double codes = 1) {
    for (std::size_t c = 0; c < 3; ++c) {
        const double found = image.get(at)[c];
        CHECK_MESSAGE(std::abs(found - expected[c]) <= codes / 255,
                      fmt::format("channel {} at ({}, {}) is {}, not {}", c, at.x, at.y, found, expected[c]));
    }
}

TEST_CASE("manual: the README's program tone-maps its sky") {
    const Shell shell;
    shell.succeeds("texelink-readme");
    const HostImage picture = read_image(shell / "result.png");
    for (const std::uint32_t y : {0U, 100U, 719U}) {
        const double v = (y + 0.5) / 720;
        const auto shown = [](double light) { return srgb_of(1 - std::exp(-1.5 * light)); };
        check_color(picture, {1279, y}, {shown(4 * v), shown(1.5 * v + 0.1), shown(0.5 * v + 0.4)});
    }
}

TEST_CASE("manual: 01-kernel twists its board, and its screenshot test tells a change") {
    const Shell shell;
    shell.succeeds("swirl '" + in_checkout("samples/01-kernel/golden.png").string() + "'");

    HostImage picture = read_image(shell / "swirl.png");
    int looked_at = 0;
    for (std::uint32_t y = 0; y < 256; y += 5) {
        for (std::uint32_t x = 0; x < 256; x += 5) {
            const double radius = std::hypot(x - 127.5, y - 127.5);
            const double bearing = std::atan2(y - 127.5, x - 127.5) + 2 * std::max(0.0, 1 - radius / 128);
            const double column = 128 + radius * std::cos(bearing);
            const double row = 128 + radius * std::sin(bearing);
            const bool blended = std::abs(std::remainder(column, 32)) < 1 || std::abs(std::remainder(row, 32)) < 1;
            if (blended) continue;
            const bool blue = std::fmod(std::floor(column / 32) + std::floor(row / 32), 2) == 0;
            check_color(picture, {x, y}, blue ? std::array{0.2, 0.4, 0.8} : std::array{1.0, 0.92, 0.8});
            ++looked_at;
        }
    }
    CHECK(looked_at > 2000);

    picture.set({9, 9}, {0, 0, 0, 1});
    write_image(shell / "other.png", picture);
    shell.fails(1, "env -u TEXELINK_UPDATE_SCREENSHOTS swirl other.png", {"other.actual.png"});
}

TEST_CASE("manual: 02-window shows its triangle as lamps, and follows the window's size" *
          Unless{either(without_program("Xvfb"), either(without_program("xdotool"), without_program("xwd")))}) {
    const Shell shell;
    const std::string output = shell.succeeds("timeout 110 bash " + source_path("docs/drive_triangle.sh").string());
    CHECK_MESSAGE(output.find("VUID") == std::string::npos, output);
    const std::array wall{srgb_of(0.02), srgb_of(0.02), srgb_of(0.03)};

    // Lamps are 11 texels apart, from 5. The triangle's top is at y = 24, and its base, 374.4 long, at y = 348.
    const HostImage first = read_image(shell / "triangle.png");
    REQUIRE(first.desc().extent == Extent{640, 480});
    for (const TexelIndex lamp : {TexelIndex{324, 60}, TexelIndex{192, 324}, TexelIndex{445, 324}}) {
        const double red = (348 - (lamp.y + 0.5)) / 324;
        const double lean = (lamp.x + 0.5 - 320) / 374.4;
        check_color(first, lamp, {srgb_of(red), srgb_of((1 - red) / 2 - lean), srgb_of((1 - red) / 2 + lean)});
        check_color(first, {lamp.x + 5, lamp.y + 5}, {0, 0, 0});
    }
    check_color(first, {5, 5}, wall);

    // An X window dump ends with its pixels. The lamps would be closer if the old images were squeezed into it.
    const std::vector<std::byte> dump = read_file(shell / "resized.xwd");
    const HostImage window({.format = VK_FORMAT_B8G8R8A8_UNORM, .extent = {330, 220}},
                           std::span(dump).last(4UL * 330 * 220));
    for (std::uint32_t y = 0; y < 220; y += 11) {
        check_color(window, {324, y + 5}, wall);
        check_color(window, {319, y}, {0, 0, 0});
    }
    // However far it has turned, the three colours are about equal in its middle.
    check_color(window, {170, 115}, {srgb_of(1 / 3.0), srgb_of(1 / 3.0), srgb_of(1 / 3.0)}, 15);
}

EXECUTOR_TEST("manual: the renderer's example draws a ball that is lit from above") {
    Context& context = rig.context();
    Renderer renderer = Renderer::create(context);
    HostImage white({.extent = {1, 1}});
    white.set({}, {1, 1, 1, 1});
    const Image albedo = context.create_image(white);
    const Image scene = context.create_image({.extent = {65, 65}});
#include "draw_a_mesh.inc"
    const HostImage picture = scene.download();
    for (const std::uint32_t y : {20U, 32U, 44U}) {
        // The law of sines, in the triangle of the camera, the ball's centre and the point that is seen.
        const double elevation = std::atan((32.0 - y) / 32.5 * std::tan(0.4));
        const double light = 0.6 + 0.4 * std::sin(std::asin(4 * std::sin(elevation)) - elevation);
        check_color(picture, {32, y}, {light, light, light}, 2);
    }
    check_color(picture, {32, 5}, {0, 0, 0});
}

CPU_TEST("manual: the renderer's coordinates are as its page says") {
    Context& context = rig.context();
    Renderer renderer = Renderer::create(context);
    const Pipeline pipeline = Pipeline::create(context, {.vertex = mesh_vert_spv,
                                                         .fragment = mesh_frag_spv,
                                                         .vertex_layout = Vertex::layout(),
                                                         .depth_test = true,
                                                         .cull_back = true});
    HostImage colors({.extent = {2, 2}});
    colors.set({0, 0}, {1, 0, 0, 1});
    colors.set({0, 1}, {0, 1, 0, 1});
    const Image palette = context.create_image(colors);
    const Image target = context.create_image({.extent = {16, 16}});

    using Corners = std::array<glm::vec3, 3>;
    // The first triangle has the colour of the palette's top left texel, and a second one that of its bottom left.
    const auto draw = [&](const std::vector<Corners>& triangles, const glm::mat4& to_clip = glm::mat4(1)) {
        MeshData data;
        for (const Corners& corners : triangles) {
            const glm::vec2 uv(0.25F, data.vertices.empty() ? 0.25F : 0.75F);
            for (const glm::vec3& corner : corners) {
                data.indices.push_back(static_cast<std::uint32_t>(data.vertices.size()));
                data.vertices.push_back({corner, {0, 1, 0}, uv});
            }
        }
        const Mesh mesh = Mesh::create(context, data);
        renderer.begin_frame().render(target, [&](RenderPass& pass) {
            pass.bind(pipeline, {sampled(palette)});
            pass.push(bytes_of(to_clip));
            pass.draw(mesh);
        });
        return target.download();
    };
    const Texel red{1, 0, 0, 1};
    const Texel green{0, 1, 0, 1};

    // From the top left corner down, then up to the right: counter-clockwise in the picture.
    const auto top_left = [](float depth) { return Corners{{{-1, -1, depth}, {-1, 0, depth}, {0, -1, depth}}}; };
    const HostImage corner = draw({top_left(0.5F)});
    CHECK(corner.get({1, 1}) == red);
    CHECK(corner.get({1, 14}) == Texel{});
    CHECK(corner.get({14, 1}) == Texel{});
    const Corners clockwise{{{-1, -1, 0.5F}, {0, -1, 0.5F}, {-1, 0, 0.5F}}};
    CHECK(draw({clockwise}).get({1, 1}) == Texel{});

    CHECK(draw({top_left(0.5F), top_left(0.75F)}).get({1, 1}) == red);
    CHECK(draw({top_left(0.5F), top_left(0.5F)}).get({1, 1}) == green);
    CHECK(draw({top_left(0.5F), top_left(0.25F)}).get({1, 1}) == green);
    CHECK(draw({top_left(-0.25F)}).get({1, 1}) == Texel{});
    CHECK(draw({top_left(1)}).get({1, 1}) == red);

    const OrbitCamera camera;
    const Corners toward_x_and_y{{{0, 0, 0}, {2, 0, 0}, {0, 2, 0}}};
    const HostImage world = draw({toward_x_and_y}, camera.projection({16, 16}) * camera.view());
    CHECK(world.get({9, 6}) == red);
    CHECK(world.get({6, 6}) == Texel{});
    CHECK(world.get({9, 9}) == Texel{});
}

}  // namespace
}  // namespace texelink::test
