#include "inspector/ui.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include "inspector/imgui_compat.hpp"
#include "support/assets.hpp"
#include "texelink/io/files.hpp"
#include "ui.frag.spv.hpp"
#include "ui.vert.spv.hpp"

namespace texelink::inspector {
namespace {

constexpr float font_pixels = 15;

void set_style(float scale) {
    ImGuiStyle& style = ImGui::GetStyle() = {};
    style.WindowRounding = style.WindowBorderSize = 0;
    style.FrameRounding = style.PopupRounding = 3;
    style.WindowPadding = {12, 10};
    style.FramePadding = {7, 3};
    style.ItemSpacing = {6, 4};
    style.CellPadding = {5, 1};
    style.ScrollbarSize = 9;
    style.GrabMinSize = 2;
    style.ScaleAllSizes(scale);
    const auto paint = [&](std::initializer_list<ImGuiCol> parts, ImVec4 color) {
        for (const ImGuiCol part : parts) style.Colors[part] = color;
    };
    paint({ImGuiCol_WindowBg, ImGuiCol_PopupBg}, {0.105F, 0.11F, 0.13F, 1});
    paint({ImGuiCol_FrameBg, ImGuiCol_Button, ImGuiCol_Header}, {1, 1, 1, 0.09F});
    paint({ImGuiCol_FrameBgHovered, ImGuiCol_FrameBgActive, ImGuiCol_ButtonHovered, ImGuiCol_HeaderHovered},
          {1, 1, 1, 0.18F});
    paint({ImGuiCol_SliderGrab, ImGuiCol_SliderGrabActive, ImGuiCol_ScrollbarBg}, {0, 0, 0, 0});
#if IMGUI_VERSION_NUM >= 19280
    paint({ImGuiCol_CheckboxSelectedBg}, {1, 1, 1, 0.09F});
#endif
    paint({ImGuiCol_Separator}, {1, 1, 1, 0.12F});
    paint({ImGuiCol_TableRowBgAlt}, {1, 1, 1, 0.04F});
    paint({ImGuiCol_CheckMark, ImGuiCol_HeaderActive, ImGuiCol_ButtonActive}, {0.85F, 0.52F, 0.18F, 1});
    paint({ImGuiCol_TextDisabled}, {0.66F, 0.68F, 0.72F, 1});
}

Image load_font(Context& context, float scale) {
    std::vector<std::byte> file = read_file(asset_path("Inter-Medium.otf"));
    // The atlas frees this copy.
    void* owned = ImGui::MemAlloc(file.size());
    std::ranges::copy(file, static_cast<std::byte*>(owned));
    ImFontAtlas& atlas = *ImGui::GetIO().Fonts;
    atlas.AddFontFromMemoryTTF(owned, static_cast<int>(file.size()), std::round(font_pixels * scale));

    unsigned char* pixels = nullptr;
    int width = 0;
    int height = 0;
    atlas.GetTexDataAsRGBA32(&pixels, &width, &height);
    const ImageDesc desc{.extent = {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height)},
                         .transport = Transport::none,
                         .name = "font"};
    return context.create_image(HostImage(desc, std::as_bytes(std::span(pixels, desc.packed_size()))));
}

}  // namespace

Ui::Ui(Context& context, GLFWwindow* window, float scale)
    : imgui_(ImGui::CreateContext(), ImGui::DestroyContext),
      window_(window),
      pipeline_(Pipeline::create(context, {.vertex = ui_vert_spv,
                                           .fragment = ui_frag_spv,
                                           .vertex_layout = {sizeof(ImDrawVert),
                                                             {{VK_FORMAT_R32G32_SFLOAT, offsetof(ImDrawVert, pos)},
                                                              {VK_FORMAT_R32G32_SFLOAT, offsetof(ImDrawVert, uv)},
                                                              {VK_FORMAT_R8G8B8A8_UNORM, offsetof(ImDrawVert, col)}}},
                                           .blend = true})),
      font_(load_font(context, scale)),
      scale_(scale) {
    ImGui::GetIO().IniFilename = nullptr;
    ImGui::GetIO().BackendFlags |= ImGuiBackendFlags_RendererHasVtxOffset;

    if (window != nullptr) ImGui_ImplGlfw_InitForVulkan(window, true);
}

Ui::~Ui() {
    if (window_ != nullptr) ImGui_ImplGlfw_Shutdown();
}

void Ui::begin(Extent size) {
    ImGui::GetIO().DisplaySize = {static_cast<float>(size.width), static_cast<float>(size.height)};
    if (window_ != nullptr) ImGui_ImplGlfw_NewFrame();
    // Some window systems count in units of more than one pixel.
    ImGuiIO& io = ImGui::GetIO();
    if (const float density = std::max(io.DisplayFramebufferScale.x, 0.1F); density != density_) {
        density_ = density;
        set_style(scale_ / density);
        io.FontGlobalScale = 1 / density;
    }
    ImGui::NewFrame();
}

void Ui::end() { ImGui::Render(); }

void Ui::draw(RenderPass& pass) const {
    const ImDrawData& data = *ImGui::GetDrawData();
    const ImVec2 pixels{static_cast<float>(pass.extent().width), static_cast<float>(pass.extent().height)};
    const auto x = [&](float at) {
        return static_cast<std::uint32_t>(std::clamp(at * pixels.x / data.DisplaySize.x, 0.0F, pixels.x));
    };
    const auto y = [&](float at) {
        return static_cast<std::uint32_t>(std::clamp(at * pixels.y / data.DisplaySize.y, 0.0F, pixels.y));
    };
    pass.bind(pipeline_, {sampled(font_)});
    pass.push(bytes_of(data.DisplaySize));
    for (int i = 0; i < data.CmdListsCount; ++i) {
        const ImDrawList& list = *data.CmdLists[i];
        pass.set_geometry(std::as_bytes(std::span(list.VtxBuffer.begin(), list.VtxBuffer.end())),
                          std::span(list.IdxBuffer.begin(), list.IdxBuffer.end()));
        for (const ImDrawCmd& command : list.CmdBuffer) {
            const ImVec4 clip = command.ClipRect;
            if (x(clip.z) <= x(clip.x) || y(clip.w) <= y(clip.y)) continue;
            pass.scissor({{static_cast<std::int32_t>(x(clip.x)), static_cast<std::int32_t>(y(clip.y))},
                          {x(clip.z) - x(clip.x), y(clip.w) - y(clip.y)}});
            pass.draw_indexed(command.ElemCount, command.IdxOffset, static_cast<std::int32_t>(command.VtxOffset));
        }
    }
}

}  // namespace texelink::inspector
