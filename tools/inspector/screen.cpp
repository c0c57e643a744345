#include "inspector/screen.hpp"

#include <algorithm>
#include <cmath>

#include "inspector/panels.hpp"
#include "inspector/widgets.hpp"
#include "support/text.hpp"

namespace texelink::inspector {

Screen::Screen(Context& context, const Source& source, State& state, Desk* desk, float scale)
    : context_(context),
      source_(source),
      state_(state),
      desk_(desk),
      ui_(context, desk, scale),
      canvas_(context),
      inspector_(desk == nullptr) {}

void Screen::sidebar(const Result& result, Area area) {
    begin_panel("sidebar", area, ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse);
    if (const auto chosen = subject_chooser(state_.subject.name, source_.subjects())) open_subject(*chosen);
    panel_tabs(state_);
    ImGui::Separator();

    ImGui::BeginChild("body", {0, -footer_height_});
    chosen_panel(state_, result, inspector_, highlighted_);
    ImGui::EndChild();

    const float footer_top = ImGui::GetCursorPosY();
    ImGui::Separator();
    machine_panel(state_, result);
    const auto button = [&](const char* text, char32_t key, const char* help) {
        if (key != 's') ImGui::SameLine(0, 0.25F * em());
        if (ImGui::Button(text)) press(key, result);
        if (ImGui::IsItemHovered()) ImGui::SetTooltip("%s", help);
    };
    button("Screenshot", 's', "Saves the window as a PNG");
    save_menu(result);
    if (offers_command) button("Command", 'c', "Copies the render command for this view");
    button("Keys", '?', "Lists the shortcuts");
    footer_height_ = ImGui::GetCursorPosY() - footer_top;
    ImGui::End();
}

void Screen::update(Extent size, const Result& given, const Input& input, double busy_milliseconds) {
    static const Result none;
    size_ = size;
    ui_.begin(size);
    Look& look = state_.look;
    for (const char32_t key : ImGui::GetIO().WantTextInput ? U"" : input.typed) {
        if (key != 'c' || offers_command) press(key, given);
    }
    state_.travel(source_);
    const Result& result = given.request.subject == state_.subject.name ? given : none;
    if (desk_ != nullptr) look.flipped = input.flip_held;
    if (input.flip_held && !look.with.empty()) look.compare = Comparison::flip;
    if (message_age_.milliseconds() > 4000) message_.clear();

    const glm::vec2 whole = vec(ImGui::GetIO().DisplaySize);
    const float side = state_.sidebar ? std::round(std::min(21.3F * em(), whole.x / 2)) : 0;
    const float bottom = state_.sidebar ? std::round(std::max(whole.y - 1.85F * em(), whole.y / 2)) : whole.y;
    Area view{{side, 0}, {whole.x, bottom}};
    const glm::vec2 pixels = view.size() * ImGui::GetIO().DisplayFramebufferScale.x;
    picture_ = {std::max(static_cast<std::uint32_t>(pixels.x), 1U), std::max(static_cast<std::uint32_t>(pixels.y), 1U)};
    const Area over = view;
    if (look.picked() && result.can_explain(look.image))
        view.max.x -= std::round(std::min(25 * em(), view.size().x / 2));

    std::vector<Pane> panes = state_.sidebar ? thumbnail_strip(look, result, view) : std::vector<Pane>();
    std::ranges::move(inspector_.update(state_, result, view), std::back_inserter(panes));
    if (view.max.x != over.max.x) {
        if (std::optional<Pane> source = explain_panel(state_, result, inspector_.pick(), {{view.max.x, 0}, over.max}))
            panes.push_back(*source);
    }
    notices(result, canvas_error_ + inspector_.error(), inspector_.spot(), view);
    if (state_.sidebar) {
        sidebar(result, {{0, 0}, {side, whole.y}});
        status_bar(inspector_, message_, busy_milliseconds, {{side, bottom}, whole});
    }
    if (look.panel == Panel::keys) shortcut_overlay(over);
    ui_.end();
    panes_ = std::move(panes);
}

const Image& Screen::draw(Frame& frame) {
    try {
        canvas_.show(panes_);
        canvas_error_.clear();
    } catch (const Error& error) {
        if (desk_ == nullptr) throw;
        canvas_error_ = error.what();
    }
    if (!image_ || image_.extent() != size_)
        image_ = context_.create_image({.extent = size_, .transport = Transport::none, .name = "screen"});
    frame.render({.color = &image_, .clear = {{0.055F, 0.058F, 0.07F, 1}}}, [&](RenderPass& pass) {
        canvas_.draw(pass, 1);
        ui_.draw(pass);
    });
    return image_;
}

void Screen::finish() {
    if (!screenshot_wanted_) return;
    screenshot_wanted_ = false;
    save(".png", image_.download());
}

Request Screen::request() const { return state_.request(picture_, inspector_.pick()); }

bool Screen::restless() const {
    ui_.make_current();
    return inspector_.working() || !message_.empty() || ImGui::IsAnyMouseDown() || ImGui::GetIO().WantTextInput;
}

void Screen::say(std::string message) {
    message_ = std::move(message);
    message_age_ = {};
}

}  // namespace texelink::inspector
