#include "inspector/guest_window.hpp"

#include <imgui_internal.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "inspector/imgui_input.hpp"
#include "texelink/error.hpp"

namespace texelink::inspector {

#ifdef IMGUI_HAS_TEXTURES
/// A texture that the current context's back end makes and destroys. It belongs to that context, which may outlive the
/// inspector or not, and it goes soon after the first frame that does not draw it.
struct LentTexture {
    static std::shared_ptr<LentTexture> lend(const HostImage& picture) {
        auto lent = std::make_shared<LentTexture>();
        const Extent size = picture.desc().extent;
        lent->data.Create(ImTextureFormat_RGBA32, static_cast<int>(size.width), static_cast<int>(size.height));
        std::memcpy(lent->data.GetPixels(), picture.bytes().data(), picture.bytes().size());
        lent->data.UseColors = true;
        lent->data.SetStatus(ImTextureStatus_WantCreate);
        ImGui::RegisterUserTexture(&lent->data);
        // A back end that shuts down destroys the textures that have one user.
        lent->data.RefCount = 1;
        lent->hook(ImGuiContextHookType_EndFramePre, [](ImGuiContext* context, ImGuiContextHook* hook) {
            static_cast<LentTexture*>(hook->UserData)->end_frame(context);
        });
        lent->hook(ImGuiContextHookType_Shutdown, [](ImGuiContext* /*context*/, ImGuiContextHook* hook) {
            const std::shared_ptr<LentTexture> last = std::move(static_cast<LentTexture*>(hook->UserData)->self);
        });
        lent->self = lent;
        return lent;
    }

    void hook(ImGuiContextHookType type, ImGuiContextHookCallback callback) {
        ImGuiContextHook made;
        made.Type = type;
        made.Callback = callback;
        made.UserData = this;
        hooks.push_back(ImGui::AddContextHook(ImGui::GetCurrentContext(), &made));
    }

    void end_frame(ImGuiContext* context) {
        if (drawn_in == ImGui::GetFrameCount()) return;
        data.WantDestroyNextFrame = true;
        if (data.TexID != ImTextureID_Invalid || data.BackendUserData != nullptr) {
            data.SetStatus(ImTextureStatus_WantDestroy);
            data.UnusedFrames = ImGui::GetFrameCount() - drawn_in;
            return;
        }
        ImGui::UnregisterUserTexture(&data);
        for (const ImGuiID id : hooks) ImGui::RemoveContextHook(context, id);
        const std::shared_ptr<LentTexture> last = std::move(self);
    }

    ImTextureData data;
    int drawn_in = 0;
    std::vector<ImGuiID> hooks;
    std::shared_ptr<LentTexture> self;
};
#endif

namespace {

/// Of the item that was added last.
void take_pointer(Desk& desk, glm::vec2 corner, float density) {
    const ImGuiIO& io = ImGui::GetIO();
    Pointer pointer;
    if (ImGui::IsItemHovered() || ImGui::IsItemActive() || ImGui::IsItemDeactivated())
        pointer.place = density * (vec(io.MousePos) - corner);
    if (ImGui::IsItemActive()) pointer.buttons = {io.MouseDown[0], io.MouseDown[1], io.MouseDown[2]};
    desk.point(pointer);
    if (!ImGui::IsItemHovered()) return;
    desk.wheel += io.MouseWheel;
    if (io.MouseWheel != 0) desk.stir();
    if (desk.resizing) ImGui::SetMouseCursor(ImGuiMouseCursor_ResizeEW);
}

}  // namespace

void GuestWindow::require_textures(const LiveInspector::Upload& upload) {
    if (ImGui::GetCurrentContext() == nullptr)
        throw Error(ErrorCode::invalid_argument, "update_imgui() needs a current Dear ImGui context");
#ifdef IMGUI_HAS_TEXTURES
    if ((ImGui::GetIO().BackendFlags & ImGuiBackendFlags_RendererHasTextures) != 0) return;
#endif
    if (upload) return;
    throw Error(ErrorCode::invalid_argument,
                "update_imgui() needs a function that uploads its picture, since this back end of Dear ImGui lacks "
                "ImGuiBackendFlags_RendererHasTextures");
}

void GuestWindow::set_picture(HostImage picture) {
    picture_ = std::move(picture);
    is_new_ = true;
}

void GuestWindow::draw_picture(glm::vec2 corner, float density, const LiveInspector::Upload& upload) {
    const Extent size = picture_->desc().extent;
    const ImVec2 far = im(corner + glm::vec2(size.width, size.height) / density);
    const bool is_new = std::exchange(is_new_, false);
    if (upload) {
        if (is_new) uploaded_ = upload(*picture_);
        // NOLINTNEXTLINE(modernize-avoid-c-style-cast): it is a pointer or an integer, as the application has chosen.
        ImGui::GetWindowDrawList()->AddImage((ImTextureID)uploaded_, im(corner), far);
        return;
    }
#ifdef IMGUI_HAS_TEXTURES
    std::shared_ptr<LentTexture> lent = lent_.lock();
    if (is_new || !lent || lent->data.WantDestroyNextFrame) lent = LentTexture::lend(*picture_);
    lent_ = lent;
    lent->drawn_in = ImGui::GetFrameCount();
    ImGui::GetWindowDrawList()->AddImage(lent->data.GetTexRef(), im(corner), far);
#endif
}

std::optional<Extent> GuestWindow::draw(const InspectorOptions& options, Desk& desk,
                                        const LiveInspector::Upload& upload) {
    const float density = std::max(ImGui::GetIO().DisplayFramebufferScale.x, 0.1F);
    const float zoom = std::max(ImGui::GetFontSize() / 15, 1.0F);
    desk.scale = zoom * density;
    if (!desk.copied.empty()) ImGui::SetClipboardText(std::exchange(desk.copied, {}).c_str());

    bool is_open = true;
    ImGui::SetNextWindowSize(im(zoom * glm::vec2(options.size.width, options.size.height)), ImGuiCond_FirstUseEver);
    ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, ImVec2(0, 0));
    const bool is_shown =
        ImGui::Begin(options.title.empty() ? "##texelink" : options.title.c_str(), &is_open,
                     ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse | ImGuiWindowFlags_NoNavInputs);
    ImGui::PopStyleVar();
    const glm::vec2 room = is_shown ? vec(ImGui::GetContentRegionAvail()) : glm::vec2(0);
    Extent pixels{0, 0};
    try {
        if (room.x >= 1 && room.y >= 1) {
            pixels = {static_cast<std::uint32_t>(density * room.x), static_cast<std::uint32_t>(density * room.y)};
            const glm::vec2 corner = vec(ImGui::GetCursorScreenPos());
            ImGui::InvisibleButton("picture", im(room), ImGuiButtonFlags_MouseButtonMask_);
            take_pointer(desk, corner, density);
            if (ImGui::IsWindowFocused()) take_imgui_keys(desk);
            if (picture_) draw_picture(corner, density, upload);
        }
    } catch (...) {
        ImGui::End();
        throw;
    }
    ImGui::End();
    return is_open ? std::optional(pixels) : std::nullopt;
}

}  // namespace texelink::inspector
