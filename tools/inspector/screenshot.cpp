#include "inspector/screenshot.hpp"

#include <algorithm>
#include <utility>

#include "inspector/screen.hpp"
#include "support/text.hpp"

namespace texelink::inspector {
namespace {

void print_alert(LogLevel /*level*/, std::string_view text) { fmt::print(stderr, "texelink: as intended, {}\n", text); }

void require_image(const Result& result, const std::string& name) {
    if (!name.empty()) index_of(name, names_of(result.entries), "image");
}

void require_part(const Result& result, const Look& look) {
    const ImageDesc& desc = *result.find(look.image);
    const auto require = [&](std::string_view what, int index, std::uint32_t count) {
        if (std::cmp_greater_equal(index, count))
            usage_error("{} ({}) has no {} {}", desc.name, to_string(desc), what, index);
    };
    require("level", look.level, desc.levels);
    require("layer", look.layer, result.layers(look.image, look.level));
    require("face", look.face, 6);
    if (!result.tensor(look.image) && !(look.type + look.shape + look.layout).empty())
        usage_error("{} is an image, and only a buffer or a tensor takes a type, a shape or a layout", desc.name);
    if (!look.narrow.empty()) Narrowing::of(look).check();
    const Sheet sheet = *result.sheet(look.image, look);
    if (look.picked() && !sheet.texel_at(look.pick_x, look.pick_y))
        usage_error("{} ({}) has no texel at ({}, {}) to pick", desc.name, to_string(desc), look.pick_x, look.pick_y);
}

}  // namespace

HostImage screenshot(Source& source, Context& context, const ContextOptions& options, State state,
                     const Screenshot& shot) {
    Reader reader(source, options.timeout);
    Result result;
    const auto run = [&](const Request& request) {
        result = reader.update(request);
        if (result.error) throw Error(*result.error);
    };
    state.sidebar = shot.content == Screenshot::Content::window;
    std::optional<Screen> screen;
    if (shot.content != Screenshot::Content::picture)
        screen.emplace(context, source, state, nullptr, shot.scale).update(shot.size, result);
    Request request =
        screen ? screen->request()
               : Request{.subject = state.subject.name, .view = {state.settings, shot.size}, .files = state.files};
    for (std::uint32_t index = 0; index < std::max(shot.frames, 1U); ++index) {
        request.view.seconds = state.seconds + index / 60.0;
        run(request);
    }
    const auto log = options.log ? options.log : print_alert;
    if (!result.report.alert.empty()) log(LogLevel::info, result.report.alert);
    if (!screen) return *result.read("");

    state.seconds = request.view.seconds;
    require_image(result, state.look.image);
    require_image(result, state.look.with);
    require_part(result, state.look);
    // The pick is known after one round, and the panels take a few more to find their sizes.
    for (int round = 0; round < 5; ++round) {
        screen->update(shot.size, result);
        run(screen->request());
    }
    Renderer renderer = Renderer::create(context);
    Frame frame = renderer.begin_frame();
    const Image& whole = screen->draw(frame);
    frame.submit();
    return whole.download();
}

}  // namespace texelink::inspector
