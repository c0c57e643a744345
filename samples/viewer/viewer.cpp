#include "viewer/viewer.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "picture.frag.spv.hpp"
#include "texelink/render/window.hpp"
#include "viewer/imgui_compat.hpp"
#include "viewer/ui.hpp"

namespace texelink::viewer {
namespace {

using gallery::Parameter;

/// The picture and the panel over it.
class Screen {
public:
    Screen(Context& context, const gallery::SampleInfo& info, GLFWwindow* window)
        : context_(context),
          info_(info),
          ui_(context, window),
          fit_(Pipeline::create(context, {.fragment = picture_frag_spv})) {}

    bool paused = false;
    bool panel_shown = true;

    /// Builds the widgets, which may change the settings.
    void update(gallery::View& view, const Image* picture) {
        ui_.begin(view.size);
        if (panel_shown) panel(view.settings, picture);
        steer_camera(view.settings);
        Ui::end();
    }

    const Image& draw(Frame& frame, Extent size, const Image& picture) {
        if (!image_ || image_.extent() != size)
            image_ = context_.create_image({.extent = size, .transport = Transport::none, .name = "screen"});
        const FormatInfo& format = format_info(picture.desc().format);
        const float across = static_cast<float>(size.width) / static_cast<float>(picture.extent().width);
        const float down = static_cast<float>(size.height) / static_cast<float>(picture.extent().height);
        const float zoom = std::min(across, down);
        const struct {
            float scale_x, scale_y;
            std::int32_t linear_light, grey;
        } fit{across / zoom, down / zoom,
              format.type == ChannelType::srgb || format.type == ChannelType::sfloat ? 1 : 0,
              format.channels == 1 ? 1 : 0};
        frame.render({.color = &image_}, [&](RenderPass& pass) {
            pass.bind(fit_, {sampled(picture, zoom >= 1 ? point_clamp : linear_clamp)});
            pass.push(bytes_of(fit));
            pass.draw();
            ui_.draw(pass);
        });
        return image_;
    }

private:
    static void control(Parameter& parameter) {
        if (parameter.choices.empty()) {
            ImGui::SliderFloat(parameter.name.c_str(), &parameter.value, parameter.low, parameter.high, "%.2f",
                               ImGuiSliderFlags_AlwaysClamp);
        } else if (const auto chosen = static_cast<std::size_t>(parameter.value);
                   ImGui::BeginCombo(parameter.name.c_str(), parameter.choices[chosen].c_str())) {
            for (std::size_t i = 0; i < parameter.choices.size(); ++i) {
                if (ImGui::Selectable(parameter.choices[i].c_str(), i == chosen))
                    parameter.value = static_cast<float>(i);
            }
            ImGui::EndCombo();
        }
        if (ImGui::IsItemHovered() && !ImGui::IsItemActive()) ImGui::SetTooltip("%s", parameter.help.c_str());
    }

    void panel(gallery::Settings& settings, const Image* picture) {
        ImGui::SetNextWindowPos({16, 16}, ImGuiCond_FirstUseEver);
        ImGui::SetNextWindowSizeConstraints({300, 0}, {300, std::max(ImGui::GetIO().DisplaySize.y - 32, 1.0F)});
        ImGui::Begin("controls", nullptr, ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_AlwaysAutoResize);
        ImGui::PushTextWrapPos(286);
        ImGui::TextUnformatted(info_.name.c_str());
        ImGui::TextDisabled("%s", info_.summary.c_str());
        if (!settings.parameters.empty()) ImGui::Separator();
        ImGui::PushItemWidth(176);
        for (Parameter& parameter : settings.parameters) control(parameter);
        ImGui::PopItemWidth();
        if (info_.animated) {
            if (ImGui::Button("Reset")) settings = info_.defaults;
            ImGui::SameLine();
            ImGui::Checkbox("Pause", &paused);
        }
        ImGui::Separator();
        const std::string_view transport = to_string(picture != nullptr ? picture->transport() : Transport::automatic);
        ImGui::TextDisabled("Executor %s, transport %s", std::string(to_string(context_.info().executor)).c_str(),
                            std::string(transport).c_str());
        if (settings.find("yaw") != nullptr) ImGui::TextDisabled("Drag to orbit, scroll to zoom");
        ImGui::TextDisabled("Tab hides this, Esc quits");
        ImGui::PopTextWrapPos();
        ImGui::End();
    }

    static void steer_camera(gallery::Settings& settings) {
        const ImGuiIO& io = ImGui::GetIO();
        if (io.WantCaptureMouse) return;
        const auto nudge = [&](std::string_view name, float by, bool wraps) {
            Parameter* parameter = settings.find(name);
            if (parameter == nullptr || by == 0) return;
            parameter->value = wraps ? std::remainder(parameter->value + by, 360.0F)
                                     : std::clamp(parameter->value + by, parameter->low, parameter->high);
        };
        if (ImGui::IsMouseDragging(ImGuiMouseButton_Left)) {
            nudge("yaw", -0.25F * io.MouseDelta.x, true);
            nudge("pitch", 0.25F * io.MouseDelta.y, false);
        }
        nudge("distance", -0.4F * io.MouseWheel, false);
    }

    Context& context_;
    const gallery::SampleInfo& info_;
    Ui ui_;
    Pipeline fit_;
    Image image_;
};

}  // namespace

void show(ContextOptions options, const gallery::SampleInfo& sample, Extent size) {
    Window window("texelink: " + sample.name, size);
    options.instance_extensions = window.vulkan_extensions();
    Context context = Context::create(options);
    Swapchain swapchain = window.create_swapchain(context);
    Renderer renderer = Renderer::create(context);
    const std::unique_ptr<gallery::Sample> content = sample.create(context);
    Screen screen(context, sample, window.glfw());
    // A software rasteriser would spend every frame on the animation, and leave the controls slow.
    screen.paused = context.info().vulkan_device.starts_with("llvmpipe");

    gallery::View view{sample.defaults, size};
    gallery::View drawn;
    const Image* picture = nullptr;
    bool busy = true;
    auto before = std::chrono::steady_clock::now();
    while (window.poll(busy ? 0 : 0.1)) {
        const auto now = std::chrono::steady_clock::now();
        const std::chrono::duration<double> elapsed = now - std::exchange(before, now);
        view.size = window.size();
        busy = false;
        if (view.size.width == 0 || view.size.height == 0) continue;

        screen.update(view, picture);
        if (!ImGui::GetIO().WantTextInput) {
            if (pressed(Key::quit)) break;
            if (pressed(Key::pause)) screen.paused = !screen.paused;
            if (pressed(Key::hide_panel)) screen.panel_shown = !screen.panel_shown;
        }
        if (sample.animated && !screen.paused && picture != nullptr) view.seconds += elapsed.count();

        Frame frame = renderer.begin_frame();
        busy = picture == nullptr || view != drawn;
        if (busy) picture = &content->draw(frame, drawn = view);
        swapchain.resize(view.size);
        frame.present(swapchain, screen.draw(frame, view.size, *picture));
    }
    context.wait();
}

HostImage screenshot(Context& context, const gallery::SampleInfo& sample, const Screenshot& shot) {
    Renderer renderer = Renderer::create(context);
    const std::unique_ptr<gallery::Sample> content = sample.create(context);
    gallery::View view{sample.defaults, shot.size};
    const Image* picture = nullptr;
    for (std::uint32_t index = 0; index < std::max(shot.frames, 1U); ++index) {
        view.seconds = index / 60.0;
        Frame frame = renderer.begin_frame();
        picture = &content->draw(frame, view);
        frame.submit();
    }
    if (!shot.panels) return picture->download();

    Screen screen(context, sample, nullptr);
    // The panel takes a few rounds to find its size.
    for (int round = 0; round < 3; ++round) screen.update(view, picture);
    Frame frame = renderer.begin_frame();
    const Image& whole = screen.draw(frame, shot.size, *picture);
    frame.submit();
    return whole.download();
}

}  // namespace texelink::viewer
