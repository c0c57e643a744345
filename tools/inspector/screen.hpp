#pragma once

#include "inspector/inspector.hpp"
#include "inspector/ui.hpp"
#include "support/stopwatch.hpp"

namespace texelink::inspector {

/// The whole interface, with or without a window.
class Screen {
public:
    /// `desk` is null for a screenshot. `scale` is pixels for each pixel of an ordinary display; 0 follows the desk's.
    Screen(Context& context, const Source& source, State& state, Desk* desk, float scale);

    bool quit = false;
    bool offers_command = true;  ///< Whether a `render` command can show the same.

    /// Builds a frame of the interface, which may change the state.
    void update(Extent size, const Result& given, const Input& input = {}, double busy_milliseconds = 0);
    /// This and finish() leave Dear ImGui alone, so another thread may call them between two updates.
    const Image& draw(Frame& frame);
    /// After the frame is submitted: saves a screenshot if one was asked for.
    void finish();

    /// What the state, as of the last update, needs from the source.
    [[nodiscard]] Request request() const;
    /// Whether the next frame may differ even if nothing more happens.
    [[nodiscard]] bool restless() const;
    /// Shown in the status bar for a moment.
    void say(std::string message);

private:
    void sidebar(const Result& result, Area area);
    static void shortcut_overlay(Area area);
    void press(char32_t key, const Result& result);
    void close_innermost();
    void next_control(const Result& result, int by);
    void move_control(const Result& result, int by);
    void open_subject(const std::string& name);
    void next_subject(int by);
    void next_image(const Result& result, int by);
    void copy_command();
    void save_menu(const Result& result);
    // Each takes the next free name, and only reports a failure.
    void save_values(const std::string& extension);
    void save(const std::string& extension, const HostImage& image);
    void save_as(const std::string& extension, const std::function<void(const std::string& path)>& write,
                 const std::string& keys = {});

    Context& context_;
    const Source& source_;
    State& state_;
    Desk* desk_;
    Ui ui_;
    Canvas canvas_;
    std::vector<Pane> panes_;  ///< Of the last update.
    Inspector inspector_;
    Image image_;
    Extent size_;
    Extent picture_;
    std::optional<std::size_t> highlighted_;
    std::string canvas_error_;
    std::string message_;
    Stopwatch message_age_;
    float footer_height_ = 0;
    bool screenshot_wanted_ = false;
};

}  // namespace texelink::inspector
