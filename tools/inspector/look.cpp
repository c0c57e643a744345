#include "inspector/look.hpp"

#include <array>
#include <cmath>
#include <variant>

#include "support/text.hpp"

namespace texelink::inspector {
namespace {

struct Field {
    std::string_view name;
    std::variant<std::string Look::*, int Look::*, float Look::*, bool Look::*, Channels Look::*, CubeLayout Look::*,
                 Comparison Look::*, Panel Look::*>
        member;
};

// clang-format off
constexpr auto fields = std::to_array<Field>({
    {"image", &Look::image}, {"layer", &Look::layer}, {"level", &Look::level}, {"cube", &Look::cube},
    {"face", &Look::face}, {"yaw", &Look::yaw}, {"pitch", &Look::pitch}, {"channel", &Look::channel},
    {"exposure", &Look::exposure}, {"low", &Look::low}, {"high", &Look::high}, {"fit", &Look::fit},
    {"marks", &Look::marks}, {"with", &Look::with}, {"compare", &Look::compare}, {"wipe", &Look::wipe},
    {"flipped", &Look::flipped}, {"zoom", &Look::zoom}, {"x", &Look::x}, {"y", &Look::y}, {"pick_x", &Look::pick_x},
    {"pick_y", &Look::pick_y}, {"access", &Look::access}, {"panel", &Look::panel},
});
// clang-format on

std::vector<std::string> names(bool /*kind*/) { return {"off", "on"}; }

template <class T>
constexpr bool has_names = std::is_enum_v<T> || std::is_same_v<T, bool>;

}  // namespace

std::vector<std::string> names(Channels /*kind*/) { return {"rgb", "r", "g", "b", "a"}; }
std::vector<std::string> names(CubeLayout /*kind*/) { return {"cross", "face", "around"}; }
std::vector<std::string> names(Comparison /*kind*/) { return {"side", "wipe", "flip", "difference"}; }
std::vector<std::string> names(Panel /*kind*/) { return {"sample", "image", "keys"}; }

void Look::assign(std::string_view assignment) {
    const std::pair<std::string, std::string> given = split_assignment(assignment, "--show");
    const std::string& name = given.first;
    const std::string& text = given.second;
    const auto parse = [&]<class T>(T Look::* member) {
        if constexpr (has_names<T>) {
            this->*member = static_cast<T>(index_of(text, names(T{}), name));
        } else if constexpr (std::is_arithmetic_v<T>) {
            this->*member = parse_number<T>(text, name);
            if (!std::isfinite(this->*member)) usage_error("{} must be finite, not {}", name, text);
            if ((std::is_integral_v<T> || name == "zoom") && this->*member < 0)
                usage_error("{} starts at 0, not at {}", name, text);
        } else {
            this->*member = text;
        }
    };
    std::visit(parse, fields.at(index_of(name, names_of(fields), "--show setting")).member);
}

std::vector<std::string> Look::changes() const {
    const Look usual;
    std::vector<std::string> list;
    for (const Field& field : fields) {
        const auto note = [&]<class T>(T Look::* member) {
            if (this->*member == usual.*member || field.name == "panel") return;
            if constexpr (has_names<T>) {
                list.push_back(fmt::format("{}={}", field.name, names(T{})[static_cast<std::size_t>(this->*member)]));
            } else {
                list.push_back(fmt::format("{}={}", field.name, this->*member));
            }
        };
        std::visit(note, field.member);
    }
    return list;
}

void Look::open(std::string name) {
    *this = {.image = std::move(name),
             .cube = cube,
             .marks = marks,
             .with = with,
             .compare = compare,
             .wipe = wipe,
             .panel = panel};
}

}  // namespace texelink::inspector
