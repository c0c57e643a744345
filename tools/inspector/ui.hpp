#pragma once

#include <memory>

#include "inspector/desk.hpp"
#include "support/stopwatch.hpp"
#include "texelink/render/renderer.hpp"

struct ImDrawData;
struct ImGuiContext;

namespace texelink::inspector {

/// A Dear ImGui context with none of its back ends, so that it works without a window, alike in every version, and
/// beside a context of the application's. It makes itself the current one, as it is made and in begin().
class Ui {
public:
    /// `desk` may be null. `scale` is pixels for each pixel of an ordinary display; 0 follows the desk's.
    Ui(Context& context, Desk* desk, float scale);

    void make_current() const;
    /// Widgets go between this and end().
    void begin(Extent size);
    void end();
    /// The last frame that ended. It needs no current context.
    void draw(RenderPass& pass) const;

private:
    Context& context_;
    std::unique_ptr<ImGuiContext, void (*)(ImGuiContext*)> imgui_;
    Desk* desk_;
    Pipeline pipeline_;
    Image font_;
    float given_scale_;
    float scale_ = 0;  ///< Of the font and the style.
    Stopwatch since_frame_;
    const ImDrawData* drawn_ = nullptr;
};

/// Gives the current Dear ImGui context back, whichever it was.
class KeepImGuiContext {
public:
    KeepImGuiContext();
    KeepImGuiContext(const KeepImGuiContext&) = delete;
    KeepImGuiContext& operator=(const KeepImGuiContext&) = delete;
    ~KeepImGuiContext();

private:
    ImGuiContext* kept_;
};

}  // namespace texelink::inspector
