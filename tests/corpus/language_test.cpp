#include "corpus/corpus.hpp"
#include "corpus/math_library.hpp"
#include "language.ptx.hpp"
#include "language_debug.ptx.hpp"
#include "texelink/io/files.hpp"

namespace texelink::test {
namespace {

void sort_rows(Corpus& c) {
    auto expected = c.random<short>(16UL * 40, -999, 999);
    auto out = expected;
    c.run("sort_rows", {{1}, {40}}, std::vector(expected), out);
    for (std::size_t row = 0; row < 40; ++row) std::ranges::sort(std::span(expected).subspan(16 * row, row % 16 + 1));
    CHECK(out == expected);
}

void evaluate(Corpus& c) {
    std::vector<char> texts;
    for (std::string text : {"7", "1+2*3", "(1+2)*3", "((((((((4))))))))*2+1", "2*(3+4*(5+6))*2+(1+1)*(2+2)"}) {
        text.resize(32);
        texts.insert(texts.end(), text.begin(), text.end());
    }
    std::vector<int> values(5);
    c.run("evaluate", {{1}, {5}}, texts, values);
    CHECK(values == std::vector{7, 7, 9, 9, 196});
}

void interpret(Corpus& c) {
    auto programs = c.random<unsigned char>(8UL * 70, 1, 10);
    for (std::size_t i = 0; i < 70; ++i) programs[8 * i + 1 + i % 5] = 0;
    std::vector<float> results(70);
    c.run("interpret", {{1}, {70}}, programs, results);
    check_close(
        results,
        [&](std::size_t i) {
            std::array<double, 4> ring{1, 2, 3, 4};
            for (std::size_t at = 8 * i; programs[at] != 0; ++at) {
                const double x = ring[0];
                ring[0] = std::array{x, x, x + ring[1], 1 - x, x + 1, std::fabs(x), 2 * x, x * x, x - 3}.at(
                    programs[at] - 1U);
                if (programs[at] <= 2) std::ranges::rotate(ring, &ring.at(2U * programs[at] - 1));
            }
            return ring[0];
        },
        1e-6);
}

void areas(Corpus& c) {
    std::vector<float> results(40);
    c.run("areas", {{1}, {40}}, results);
    check_close(results, [](std::size_t i) {
        return static_cast<double>(std::array{i * i, i * i + 100, 2 * i * i + 100}.at(i % 3));
    });
}

void digits(Corpus& c) {
    std::vector<int> results(64);
    c.run("digits", {{1}, {64}}, results);
    check_close(results, [](std::size_t i) {
        std::size_t sum = 0;
        for (std::size_t rest = i * 1237, weight = 1; rest > 0; rest /= 2 + i % 9, weight *= 2)
            sum += weight * (rest % (2 + i % 9));
        return static_cast<double>(sum);
    });
}

void softmax_half(Corpus& c) {
    const auto in = c.random<float>(128, -3, 3);
    auto out = in;
    c.run("softmax_half", {{1}, {64}}, in, out);
    check_close(
        out,
        [&](std::size_t i) {
            double sum = 0;
            for (const double other : std::span(in).subspan(i / 64 * 64, 64)) sum += std::exp(other - in[i]);
            return in[i] < 0 ? 0 : 1 / sum;
        },
        4e-4);
}

void bfloat_layer(Corpus& c) {
    const auto in = c.random<float>(96, -8, 8);
    auto out = in;
    std::vector<std::uint16_t> count{0};
    c.run("bfloat_layer", {{3}, {32}}, in, out, count);
    const auto to_8_digits = [](double x) {
        return std::ldexp(std::nearbyint(std::ldexp(x, 7 - std::ilogb(x))), std::ilogb(x) - 7);
    };
    check_close(
        out, [&](std::size_t i) { return to_8_digits(3 * std::fabs(to_8_digits(in[i])) + 1) / (in[i] > 0 ? 1 : 2); });
    CHECK(count[0] == 0x5600);
}

// Hull's textbook example has a spot of 42, a strike of 40, half a year, 10% and 20%.
void black_scholes(Corpus& c) {
    std::vector prices{42.0, 1e-3, 1e4};
    c.run("black_scholes", {{1}, {3}}, std::vector(prices), prices, 40.0, 0.05, 0.2 * std::sqrt(0.5));
    CHECK(std::fabs(prices[0] - 4.76) < 0.005);
    CHECK(std::fabs(prices[1]) < 1e-30);
    CHECK(std::fabs(prices[2] - (1e4 - 40 * std::exp(-0.05))) < 1e-10);
}

/// CUDA promises 11 ulp at worst for these; the fast ones are given in the test of approximate instructions.
template <class T>
void check_math(Corpus& c, std::string_view kernel) {
    using namespace std;  // NOLINT(google-build-using-namespace): the list has unqualified names, as a kernel does.
    const auto in = c.random<T>(48, 0.01, 0.99);
    std::vector<T> out(48UL * 64);
    c.run(kernel, {{1}, {48}}, in, out);
    for (std::size_t i = 0; i < in.size(); ++i) {
        const T x = in[i];
        const T* actual = &out[64 * i];
        const auto compare = [&](const char* call, auto value) {
            const auto wanted = static_cast<T>(value);
            if (!(std::fabs(*actual - wanted) <= 12 * std::numeric_limits<T>::epsilon() * std::fabs(wanted)))
                FAIL_CHECK(fmt::format("{} of {} is {}, not {}", call, x, *actual, wanted));
            ++actual;
        };
#define COMPARE(expression) compare(#expression, expression);
        MATH_LIBRARY(COMPARE)
    }
}

void special_functions(Corpus& c) {
    const auto in = c.random<double>(32, 0.05, 0.95);
    std::vector<double> out(16UL * 32);
    c.run("special_functions", {{1}, {32}}, in, out);
    for (std::size_t i = 0; i < out.size(); ++i)
        REQUIRE_MESSAGE(std::fabs(out[i] - in[i / 16]) < (i % 16 < 8 ? 1e-13 : 2e-6), (i % 16));
}

const std::vector<CorpusCase> cases{
    {"sort_rows", sort_rows},
    {"evaluate", evaluate},
    {"interpret", interpret},
    {"areas", areas},
    {"digits", digits},
    {"softmax_half", softmax_half},
    {"bfloat_layer", bfloat_layer},
    {"black_scholes", black_scholes},
    {"math_library<float>", [](Corpus& c) { check_math<float>(c, "math_library<float>"); }},
    {"math_library<double>", [](Corpus& c) { check_math<double>(c, "math_library<double>"); }},
    {"special_functions", special_functions}};
CORPUS_TESTS(language, cases)

TEST_CASE("printf, assert, a stack overflow and a stray call [cpu]") {
    std::string printed;
    Rig rig(Target::cpu,
            [&](ContextOptions& options) { options.kernel_output = [&](std::string_view text) { printed += text; }; });
    for (const std::string_view ptx : {language_ptx, language_debug_ptx}) {
        Corpus c(rig, ptx);
        c.run("greet", {{40}, {2}}, std::vector{'h', 'i', '\0'}, -(1LL << 40));
        std::string expected;
        for (int block = 0; block < 40; ++block)
            expected += fmt::format("hi {}:  1.50|ff  |z|-1099511627776|1.000000e-03|  a|1|%|0.2\nplain\n", block);
        CHECK(std::exchange(printed, {}) == expected);
        check_error(ErrorCode::kernel_fault, {"kernel 'greet'", "outside the memory"},
                    [&] { c.run("greet", {{1}, {2}}, std::uint64_t{64}, 0LL); });

        c.run("insist", {{1}, {8}}, 8);
        check_error(ErrorCode::kernel_fault,
                    {"thread (5, 0, 0)", "assertion `static_cast<int>(threadIdx.x) < limit` failed", "language.cu:"},
                    [&] { c.run("insist", {{1}, {8}}, 5); });
        std::vector<int> results(3);
        check_error(ErrorCode::kernel_fault, {"kernel 'recurse'", "language.cu:", "thread (2, 0, 0)", "stack overflow"},
                    [&] { c.run("recurse", {{1}, {3}}, results, 100'000); });
        c.run("recurse", {{1}, {3}}, results, 200);
        CHECK(results == std::vector{6, 6, 20100});
        check_error(ErrorCode::kernel_fault, {"calls 0x1234", "not a function"},
                    [&] { c.run("call_stray", {}, results, std::uint64_t{0x1234}); });
    }
}

CPU_TEST_UNLESS("half and bfloat16 instructions of newer targets, and fast math, give the same results",
                without_nvrtc()) {
    const std::filesystem::path source = source_path("corpus/language.cu");
    std::string text = read_text_file(source);
    // NVRTC has neither these nor alloca.
    for (const std::string header : {"#include <cassert>", "#include <cstdio>"})
        text.erase(text.find(header), header.size());
    for (const std::string flag : {"-arch=compute_80", "-arch=compute_120", "--use_fast_math"}) {
        INFO(flag);
        check_cases(
            rig, compile_cuda(text, source, {.defines = {"__builtin_alloca(size)=nullptr"}, .flags = {flag}}),
            {{"softmax_half", softmax_half}, {"bfloat_layer", bfloat_layer}, {"special_functions", special_functions}});
    }
}

}  // namespace
}  // namespace texelink::test
