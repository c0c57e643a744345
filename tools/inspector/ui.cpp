#include "inspector/ui.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <utility>

#include "font.hpp"
#include "inspector/imgui_input.hpp"
#include "support/text.hpp"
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
    ImFontAtlas& atlas = *ImGui::GetIO().Fonts;
    atlas.Clear();
    ImFontConfig config;
    config.FontDataOwnedByAtlas = false;
    atlas.AddFontFromMemoryTTF(const_cast<char*>(font_file.data()), static_cast<int>(font_file.size()),
                               std::round(font_pixels * scale), &config);

    unsigned char* pixels = nullptr;
    int width = 0;
    int height = 0;
    atlas.GetTexDataAsRGBA32(&pixels, &width, &height);
    const ImageDesc desc{.extent = {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height)},
                         .transport = Transport::none,
                         .name = "font"};
    return context.create_image(HostImage(desc, std::as_bytes(std::span(pixels, desc.packed_size()))));
}

/// A program has one Dear ImGui, and the linker takes the application's if it has its own.
ImGuiContext* create_imgui() {
    if (std::string_view(ImGui::GetVersion()) != IMGUI_VERSION) {
        throw Error(
            ErrorCode::unsupported,
            fmt::format("the inspector was built for Dear ImGui {}, and this program has {}; build texelink with "
                        "the program, whose own it then takes from the target imgui::imgui",
                        IMGUI_VERSION, ImGui::GetVersion()));
    }
    IMGUI_CHECKVERSION();
    return ImGui::CreateContext();
}

/// The renderer's indices have 16 bits, and an application may have given Dear ImGui wider ones.
template <class Index>
void draw_triangles(RenderPass& pass, const ImDrawList& list, const ImVector<Index>& all, const ImDrawCmd& command) {
    if constexpr (sizeof(Index) == sizeof(std::uint16_t)) {
        pass.draw_indexed(command.ElemCount, command.IdxOffset, static_cast<std::int32_t>(command.VtxOffset));
    } else {
        constexpr std::uint32_t batch = 3 * 20000;
        const std::span indices(all.Data + command.IdxOffset, command.ElemCount);
        for (std::uint32_t first = 0; first < command.ElemCount; first += batch) {
            const std::uint32_t count = std::min(batch, command.ElemCount - first);
            std::vector<ImDrawVert> vertices;
            for (const Index index : indices.subspan(first, count))
                vertices.push_back(list.VtxBuffer.Data[command.VtxOffset + index]);
            std::vector<std::uint16_t> in_order(count);
            std::iota(in_order.begin(), in_order.end(), std::uint16_t{0});
            pass.set_geometry(std::as_bytes(std::span(vertices)), in_order);
            pass.draw_indexed(count);
        }
    }
}

template <class Index>
void set_geometry(RenderPass& pass, const ImDrawList& list, const ImVector<Index>& indices) {
    if constexpr (sizeof(Index) == sizeof(std::uint16_t)) {
        pass.set_geometry(std::as_bytes(std::span(list.VtxBuffer.begin(), list.VtxBuffer.end())),
                          std::span(indices.begin(), indices.end()));
    }
}

}  // namespace

Ui::Ui(Context& context, Desk* desk, float scale)
    : context_(context),
      imgui_(create_imgui(), ImGui::DestroyContext),
      desk_(desk),
      pipeline_(Pipeline::create(context, {.vertex = ui_vert_spv,
                                           .fragment = ui_frag_spv,
                                           .vertex_layout = {sizeof(ImDrawVert),
                                                             {{VK_FORMAT_R32G32_SFLOAT, offsetof(ImDrawVert, pos)},
                                                              {VK_FORMAT_R32G32_SFLOAT, offsetof(ImDrawVert, uv)},
                                                              {VK_FORMAT_R8G8B8A8_UNORM, offsetof(ImDrawVert, col)}}},
                                           .blend = true})),
      given_scale_(scale) {
    make_current();
    ImGui::GetIO().IniFilename = nullptr;
    ImGui::GetIO().BackendFlags |= ImGuiBackendFlags_RendererHasVtxOffset;
}

void Ui::make_current() const { ImGui::SetCurrentContext(imgui_.get()); }

void Ui::begin(Extent size) {
    make_current();
    // A window learns its scale only once it is on a display, and may move to another.
    const float desk_scale = desk_ != nullptr ? std::clamp(desk_->scale, 0.5F, 8.0F) : 1;
    if (const float scale = given_scale_ > 0 ? given_scale_ : desk_scale; scale != scale_) {
        font_ = load_font(context_, scale);
        set_style(scale);
        scale_ = scale;
    }
    ImGuiIO& io = ImGui::GetIO();
    io.DisplaySize = {static_cast<float>(size.width), static_cast<float>(size.height)};
    if (desk_ != nullptr) {
        io.DeltaTime = std::max(static_cast<float>(since_frame_.milliseconds() / 1000), 1e-5F);
        since_frame_ = {};
        feed_imgui(*desk_);
    }
    ImGui::NewFrame();
}

void Ui::end() {
    ImGui::Render();
    drawn_ = ImGui::GetDrawData();
    if (desk_ == nullptr) return;
    desk_->resizing = ImGui::GetMouseCursor() == ImGuiMouseCursor_ResizeEW;
    // With no back end, Dear ImGui keeps a clipboard of its own.
    if (const char* copied = ImGui::GetClipboardText(); copied != nullptr && *copied != '\0') {
        desk_->copied = copied;
        ImGui::SetClipboardText("");
    }
}

void Ui::draw(RenderPass& pass) const {
    const ImDrawData& data = *drawn_;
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
        set_geometry(pass, list, list.IdxBuffer);
        for (const ImDrawCmd& command : list.CmdBuffer) {
            const ImVec4 clip = command.ClipRect;
            if (x(clip.z) <= x(clip.x) || y(clip.w) <= y(clip.y)) continue;
            pass.scissor({{static_cast<std::int32_t>(x(clip.x)), static_cast<std::int32_t>(y(clip.y))},
                          {x(clip.z) - x(clip.x), y(clip.w) - y(clip.y)}});
            draw_triangles(pass, list, list.IdxBuffer, command);
        }
    }
}

KeepImGuiContext::KeepImGuiContext() : kept_(ImGui::GetCurrentContext()) {}
KeepImGuiContext::~KeepImGuiContext() { ImGui::SetCurrentContext(kept_); }

}  // namespace texelink::inspector
