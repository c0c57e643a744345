#include "inspector/look.hpp"

#include <algorithm>
#include <cmath>

#include "support/text.hpp"

namespace texelink::inspector {
namespace {

template <class T>
void parse(T& value, const std::string& text, const std::string& name) {
    if constexpr (std::is_same_v<T, bool>) {
        value = index_of(text, {"off", "on"}, name) == 1;
    } else if constexpr (std::is_enum_v<T>) {
        value = static_cast<T>(index_of(text, names(T{}), name));
    } else if constexpr (std::is_arithmetic_v<T>) {
        value = parse_number<T>(text, name);
        if (!std::isfinite(value)) usage_error("{} must be finite, not {}", name, text);
        const bool counts = std::is_integral_v<T> ? name != "scale" : name == "zoom";
        if (counts && value < 0) usage_error("{} starts at 0, not at {}", name, text);
    } else {
        value = text;
    }
}

/// With slashes between. One name stands for all, and numbers that are left out are 0.
template <class T, std::size_t Count>
void parse(std::array<T, Count>& values, const std::string& text, const std::string& name) {
    std::vector<std::string> parts = split(text, '/');
    const bool too_few = std::is_integral_v<T> && parts.size() < Count;
    if (parts.size() > Count || too_few) usage_error("{} takes {} values with / between, not '{}'", name, Count, text);
    parts.resize(Count, std::is_enum_v<T> ? parts[0] : "0");
    for (std::size_t i = 0; i < Count; ++i) parse(values[i], parts[i], name);
}

template <class T>
std::string text_of(const T& value) {
    if constexpr (std::is_same_v<T, bool>) {
        return value ? "on" : "off";
    } else if constexpr (std::is_enum_v<T>) {
        return names(T{})[static_cast<std::size_t>(value)];
    } else {
        return fmt::format("{}", value);
    }
}

template <class T, std::size_t Count>
std::string text_of(const std::array<T, Count>& values) {
    std::string text = text_of(values[0]);
    for (std::size_t i = 1; i < Count; ++i) text += "/" + text_of(values[i]);
    return text;
}

struct Field {
    std::string_view name;
    void (*set)(Look&, const std::string& text, const std::string& name);
    std::string (*get)(const Look&);
};

template <auto Member>
constexpr Field field(std::string_view name) {
    return {name, [](Look& look, const std::string& text, const std::string& what) { parse(look.*Member, text, what); },
            [](const Look& look) { return text_of(look.*Member); }};
}

// clang-format off
constexpr std::array fields{
    field<&Look::image>("image"), field<&Look::layer>("layer"), field<&Look::level>("level"),
    field<&Look::cube>("cube"), field<&Look::face>("face"), field<&Look::yaw>("yaw"), field<&Look::pitch>("pitch"),
    field<&Look::type>("type"), field<&Look::shape>("shape"), field<&Look::layout>("layout"),
    field<&Look::view>("view"), field<&Look::row>("row"), field<&Look::column>("column"),
    field<&Look::channel>("channel"), field<&Look::display>("display"), field<&Look::exposure>("exposure"),
    field<&Look::low>("low"), field<&Look::high>("high"), field<&Look::fit>("fit"), field<&Look::marks>("marks"),
    field<&Look::negative>("negative"), field<&Look::histogram>("histogram"), field<&Look::region>("region"),
    field<&Look::with>("with"), field<&Look::compare>("compare"), field<&Look::metric>("metric"),
    field<&Look::wipe>("wipe"), field<&Look::flipped>("flipped"),
    field<&Look::narrow>("narrow"), field<&Look::round>("round"), field<&Look::block>("block"),
    field<&Look::scale>("scale"), field<&Look::satfinite>("satfinite"), field<&Look::relu>("relu"),
    field<&Look::address>("address"), field<&Look::border>("border"),
    field<&Look::zoom>("zoom"), field<&Look::x>("x"), field<&Look::y>("y"), field<&Look::pick_x>("pick_x"),
    field<&Look::pick_y>("pick_y"), field<&Look::access>("access"), field<&Look::footprint>("footprint"),
    field<&Look::panel>("panel"), field<&Look::thumbnails>("thumbnails"), field<&Look::thumbnail>("thumbnail"),
};
// clang-format on

}  // namespace

std::vector<std::string> names(Channels /*kind*/) { return {"rgb", "r", "g", "b", "a"}; }
std::vector<std::string> names(CubeLayout /*kind*/) { return {"cross", "face", "around"}; }
std::vector<std::string> names(Arrangement /*kind*/) { return {"picture", "tiles", "table"}; }
std::vector<std::string> names(Switch /*kind*/) { return {"auto", "off", "on"}; }
std::vector<std::string> names(Display /*kind*/) { return {"auto", "srgb", "linear", "signed", "false", "ids"}; }
std::vector<std::string> names(Spacing /*kind*/) { return {"linear", "log"}; }
std::vector<std::string> names(Comparison /*kind*/) { return {"side", "wipe", "flip", "difference"}; }
std::vector<std::string> names(Metric /*kind*/) { return {"absolute", "signed", "relative", "squared"}; }
std::vector<std::string> names(Edge /*kind*/) { return {"off", "clamp", "wrap", "mirror", "border"}; }
std::vector<std::string> names(Scope /*kind*/) { return {"image", "line", "access"}; }
std::vector<std::string> names(Panel /*kind*/) { return {"sample", "image", "compare", "preview", "keys"}; }

void Look::assign(std::string_view assignment) {
    const auto [name, text] = split_assignment(assignment, "--show");
    fields.at(index_of(name, names_of(fields), "--show setting")).set(*this, text, name);
}

std::vector<std::string> Look::changes() const {
    const Look usual;
    std::vector<std::string> list;
    for (const Field& one : fields) {
        if (one.name != "panel" && one.get(*this) != one.get(usual))
            list.push_back(fmt::format("{}={}", one.name, one.get(*this)));
    }
    return list;
}

void Look::open(std::string name) {
    const Look usual;
    image = std::move(name);
    layer = level = face = row = column = 0;
    yaw = pitch = exposure = zoom = x = y = 0;
    type = shape = layout = "";
    channel = usual.channel;
    display = usual.display;
    low = usual.low;
    high = usual.high;
    fit = usual.fit;
    negative = usual.negative;
    region = {};
    unpick();
}

}  // namespace texelink::inspector
