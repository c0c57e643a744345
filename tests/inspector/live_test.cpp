// The inspector in a running program: its source, a window of the program's Dear ImGui, and a window of its own.

#include <algorithm>
#include <cmath>

#include "cli/shell.hpp"
#include "harness/polling.hpp"
#include "inspector/imgui_input.hpp"
#include "inspector/live_source.hpp"
#include "inspector/worker.hpp"
#include "support/text.hpp"
#include "texelink/inspector.hpp"

namespace texelink::test {
namespace {

using namespace inspector;

constexpr std::string_view fill_ptx = R"(.version 8.0
.target sm_75
.address_size 64
.visible .entry fill(.param .u64 image, .param .u32 value) {
    .reg .b32 %r<3>; .reg .b64 %rd;
    ld.param.u64 %rd, [image]; ld.param.u32 %r2, [value];
    mov.u32 %r0, %tid.x; mov.u32 %r1, %tid.y; shl.b32 %r0, %r0, 2;
    sust.b.2d.b32.trap [%rd, {%r0, %r1}], {%r2};
}
)";

struct Program {
    Program(Context& owner, VkFormat format)
        : context(owner),
          kernel(owner.load_module(fill_ptx).kernel("fill")),
          image(owner.create_image({.format = format, .extent = {4, 4}, .name = "state"})) {}

    void fill(unsigned bits) {
        context.compute({writes(image)},
                        [&](ComputePass& pass) { pass.launch(kernel, {.block = {4, 4}}, image.surface(), bits); });
    }

    Context& context;
    Kernel kernel;
    Image image;
};

EXECUTOR_TEST("live: a pixel's explanation and its picture are of the same run, while the program runs on") {
    Program program(rig.context(), VK_FORMAT_R32_UINT);
    Monitor monitor(rig.context());
    monitor.start();
    LiveSource source(&monitor, rig.context().info());
    Worker worker(source, rig.options.timeout, {});
    unsigned step = 0;
    const auto answer = [&](const Request& request) {
        worker.ask(request);
        const auto is_answered = [&] { return worker.latest()->request == request && !worker.latest()->unfinished; };
        repeat_until(is_answered, [&] {
            program.fill(++step);
            monitor.poll();
        });
        REQUIRE_MESSAGE(!worker.latest()->error, std::string(worker.latest()->error->what()));
        return worker.latest();
    };
    Request request{.subject = LiveSource::everything};
    const double first = answer(request)->read("state")->get({})[0];

    source.look_at("state", true);
    request.revision = source.revision(request.subject);
    request.pick = Pick{"state", {2, 3}};
    const std::shared_ptr<const Result> result = answer(request);
    const double shown = result->read("state")->get({2, 3})[0];
    CHECK((first < shown && shown < step));
    REQUIRE((result->picked && result->picked->explanation));
    CHECK(result->picked->explanation->thread == Dim3{2, 3, 0});
    CHECK(result->picked->explanation->result[0] == shown);

    CHECK(source.subjects() == std::vector<std::string>{LiveSource::everything, "fill"});
    source.look_at("", false);
    const std::shared_ptr<const Result> pass = answer({.subject = "fill", .revision = request.revision});
    CHECK(pass->outputs == std::vector<std::string>{"state"});
    CHECK(pass->read("state")->get({})[0] > shown);
    CHECK(names_of(pass->report.passes) == std::vector<std::string>{"fill"});
}

/// An application's Dear ImGui, with no back end.
class HostImGui {
public:
    HostImGui() : context_(ImGui::CreateContext(), ImGui::DestroyContext) {
        ImGui::SetCurrentContext(context_.get());
        ImGui::GetIO().IniFilename = nullptr;
        ImGui::GetIO().DisplaySize = {700, 400};
    }

    void frame(const std::function<void()>& widgets) {
        feed_imgui(desk);
        for (const char letter : std::exchange(typed, {}))
            ImGui::GetIO().AddInputCharacter(static_cast<unsigned>(letter));
        ImGui::NewFrame();
        ImGui::SetNextWindowPos({0, 0});
        widgets();
        REQUIRE(ImGui::GetCurrentContext() == context_.get());
        ImGui::Render();
    }

    Desk desk;
    std::string typed;

private:
    std::unique_ptr<ImGuiContext, void (*)(ImGuiContext*)> context_;
};

bool has_color(const HostImage& picture, TexelIndex at, const std::array<long, 3>& codes) {
    const Texel texel = picture.get(at);
    return std::array{std::lround(255 * texel[0]), std::lround(255 * texel[1]), std::lround(255 * texel[2])} == codes;
}

CPU_TEST("live: in the application's Dear ImGui it follows the program, takes clicks and keys, and closes") {
    Program program(rig.context(), VK_FORMAT_R8G8B8A8_UNORM);
    HostImGui imgui;
    ImGui::GetIO().Fonts->Build();
    LiveInspector inspector(rig.context(), {.size = {700, 400}, .display = rig.options});
    inspector.open();
    check_error(ErrorCode::invalid_argument, {"uploads"}, [&] { inspector.update_imgui(); });
    CHECK(!inspector.is_open());

    inspector.open();
    std::optional<HostImage> picture;
    unsigned bits = 0xff3264c8;
    const auto frame = [&] {
        program.fill(bits);
        imgui.frame([&] {
            inspector.update_imgui([&](const HostImage& newest) {
                picture = newest;
                return 1;
            });
        });
    };
    const auto wait_for_color = [&](TexelIndex at, const std::array<long, 3>& codes) {
        repeat_until([&] { return picture && has_color(*picture, at, codes); }, frame);
    };
    wait_for_color({640, 170}, {200, 100, 50});
    bits = 0xff0a141e;
    wait_for_color({640, 170}, {30, 20, 10});

    // The explanation takes the right half of the view.
    for (const bool down : {false, true, false}) {
        imgui.desk.point({glm::vec2(600, 200), {down}});
        frame();
    }
    repeat_until([&] { return !has_color(*picture, {640, 170}, {30, 20, 10}); }, frame);
    imgui.typed = "q";
    repeat_until([&] { return !inspector.is_open(); }, frame);
}

#ifdef IMGUI_HAS_TEXTURES
TEST_CASE("live: a back end that makes textures gets each picture of a host image, and is told to free it") {
    HostImGui imgui;
    ImGui::GetIO().BackendFlags |= ImGuiBackendFlags_RendererHasTextures;
    std::optional<HostImage> picture;
    int alive = 0;
    const auto back_end = [&] {
        for (ImTextureData* texture : ImGui::GetPlatformIO().Textures) {
            if (texture->Width != 700) continue;
            if (texture->Status == ImTextureStatus_WantCreate) {
                const ImageDesc desc{.extent = {700, static_cast<std::uint32_t>(texture->Height)}};
                picture.emplace(desc, std::as_bytes(std::span(texture->Pixels, desc.packed_size())));
                texture->SetTexID(1);
                texture->SetStatus(ImTextureStatus_OK);
                ++alive;
            } else if (texture->Status == ImTextureStatus_WantDestroy && texture->UnusedFrames >= 3) {
                texture->SetTexID(ImTextureID_Invalid);
                texture->SetStatus(ImTextureStatus_Destroyed);
                --alive;
            }
        }
    };
    std::optional<LiveInspector> inspector(std::in_place, InspectorOptions{.size = {700, 400}});
    const auto frame = [&] {
        imgui.frame([&] {
            if (inspector) inspector->update_imgui();
        });
        back_end();
    };
    inspector->open();
    for (const long red : {51, 204}) {
        HostImage tensor({.extent = {1, 1}});
        tensor.set({}, {static_cast<double>(red) / 255, 0, 1, 1});
        inspector->show("tensor", tensor);
        repeat_until([&] { return picture && has_color(*picture, {640, 170}, {red, 0, 255}); }, frame);
    }
    CHECK(alive > 0);
    inspector.reset();
    for (int i = 0; i < 6; ++i) frame();
    CHECK(alive == 0);
    CHECK(std::ranges::count(ImGui::GetPlatformIO().Textures, 700, &ImTextureData::Width) == 0);
}
#endif

/// The share of an area of the window that is the sample's water.
double water_in(const Shell& shell, const std::string& dump, TexelIndex from, TexelIndex to) {
    // An X window dump ends with its pixels.
    const std::vector<std::byte> bytes = read_file(shell / dump);
    const HostImage window({.format = VK_FORMAT_B8G8R8A8_UNORM, .extent = {1100, 640}},
                           std::span(bytes).last(4UL * 1100 * 640));
    double water = 0;
    double all = 0;
    for (std::uint32_t y = from.y; y < to.y; y += 4) {
        for (std::uint32_t x = from.x; x < to.x; x += 4) {
            const Texel color = window.get({x, y});
            water += color[2] > 0.4 && color[2] > color[0] + 0.03 ? 1 : 0;
            ++all;
        }
    }
    return water / all;
}

TEST_CASE("live: 05-live moves in its window, stands still to explain a click, and ends when that is closed" *
          Unless{either(without_program("Xvfb"), either(without_program("xdotool"), without_program("xwd")))}) {
    const Shell shell;
    const std::string output = shell.succeeds("timeout 110 bash " + source_path("inspector/drive_live.sh").string());
    CHECK_MESSAGE(output.find("VUID") == std::string::npos, output);
    CHECK(water_in(shell, "moving.xwd", {800, 450}, {1050, 500}) > 0.95);
    // The explanation covers that part, and the picture has moved aside.
    CHECK(water_in(shell, "picked.xwd", {800, 450}, {1050, 500}) < 0.2);
    CHECK(water_in(shell, "picked.xwd", {350, 250}, {700, 350}) > 0.95);
}

}  // namespace
}  // namespace texelink::test
