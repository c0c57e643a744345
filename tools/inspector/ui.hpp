#pragma once

#include <memory>

#include "texelink/render/renderer.hpp"

struct GLFWwindow;
struct ImGuiContext;

namespace texelink::inspector {

/// Dear ImGui, drawn with the project's own pipeline, so that it works without a window and alike in every version.
class Ui {
public:
    /// `window` may be null. `scale` is pixels for each pixel of an ordinary display.
    Ui(Context& context, GLFWwindow* window, float scale);
    Ui(const Ui&) = delete;
    Ui& operator=(const Ui&) = delete;
    ~Ui();

    /// Widgets go between this and end().
    void begin(Extent size);
    static void end();
    void draw(RenderPass& pass) const;

private:
    std::unique_ptr<ImGuiContext, void (*)(ImGuiContext*)> imgui_;
    GLFWwindow* window_;
    Pipeline pipeline_;
    Image font_;
    float scale_;
    float density_ = 0;
};

}  // namespace texelink::inspector
