#include "driver/releases.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/fail.hpp"
#include "base/source_text.hpp"
#include "ptx/lexer.hpp"

namespace texelink::driver {
namespace {

// From the release history in the PTX ISA.
constexpr auto releases = std::to_array<Release>({
    oldest_release,
    {.driver = 545, .cuda = 12030, .ptx = 803},
    {.driver = 550, .cuda = 12040, .ptx = 804},
    {.driver = 555, .cuda = 12050, .ptx = 805},
    {.driver = 560, .cuda = 12060, .ptx = 805},
    {.driver = 565, .cuda = 12070, .ptx = 806},
    {.driver = 570, .cuda = 12080, .ptx = 807},
    {.driver = 575, .cuda = 12090, .ptx = 808},
    {.driver = 580, .cuda = 13000, .ptx = 900},
    {.driver = 590, .cuda = 13010, .ptx = 901},
});

/// Past the table, PTX is taken to go on keeping step with CUDA: 9.2 for 13.2.
int newest_ptx(int cuda) {
    const auto known = std::ranges::find(releases, cuda, &Release::cuda);
    return known != releases.end() ? known->ptx : 100 * (cuda / 1000 - 4) + cuda % 1000 / 10;
}

std::string ptx_name(int version) { return fmt::format("{}.{}", version / 100, version % 100); }

/// 802 for "8.2". What is no version counts as 0, and is left for the driver to refuse.
int ptx_number(std::string_view label) {
    const char* const end = std::to_address(label.end());
    int major = 0;
    int minor = 0;
    const char* const dot = std::from_chars(std::to_address(label.begin()), end, major).ptr;
    if (dot != end) std::from_chars(dot + 1, end, minor);
    return major < 100 && minor < 100 ? 100 * major + minor : 0;
}

}  // namespace

int cuda_of_series(int series) {
    constexpr int any = 99000;
    if (series < oldest_release.driver || series > releases.back().driver) return any;
    return std::prev(std::ranges::upper_bound(releases, series, {}, &Release::driver))->cuda;
}

std::string cuda_name(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

DriverPtx::DriverPtx(std::string_view ptx, std::string_view name, int cuda) : text(source_text(ptx, name)) {
    ptx::Lexer lexer(text, name);
    lexer.accept_directive("version");
    const std::string_view label = lexer.expect(ptx::Token::Kind::number, "a version");
    const int wanted = ptx_number(label);
    const int offered = newest_ptx(cuda);
    if (wanted <= offered) return;

    const auto able = std::ranges::find_if(releases, [&](const Release& release) { return release.ptx >= wanted; });
    advice = fmt::format(
        "it is PTX {}, and this driver, for CUDA {}, reads PTX {} at most. If the module uses something newer than "
        "that, update the driver{}, or run it on the cpu executor",
        label, cuda_name(cuda), ptx_name(offered),
        able != releases.end() ? fmt::format(" to {} or later", able->driver) : "");
    text.replace(static_cast<std::size_t>(label.data() - text.data()), label.size(), ptx_name(offered));
}

}  // namespace texelink::driver
