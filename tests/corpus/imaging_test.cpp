#include <numbers>

#include "corpus/corpus.hpp"
#include "imaging.ptx.hpp"
#include "imaging_debug.ptx.hpp"
#include "texelink/io/files.hpp"

namespace texelink::test {
namespace {

struct Plane {
    std::uint64_t values;
    int width;
    int height;
};

/// Random values, which repeat past their edges.
struct Picture {
    Picture(Corpus& corpus, int across, int down)
        : width(across), height(down), values(corpus.random<float>(static_cast<std::size_t>(across) * down, 0, 1)) {}

    int width;
    int height;
    std::vector<float> values;

    double operator()(int x, int y) const {
        return values[std::clamp(y, 0, height - 1) * width + std::clamp(x, 0, width - 1)];
    }
    Plane plane(Corpus& corpus) { return {corpus.address(values), width, height}; }
    [[nodiscard]] LaunchConfig cover(Dim3 block = {16, 16}) const {
        return covering(Extent{static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height)}, block);
    }
    void check(const std::function<double(int, int)>& expected, double tolerance) const {
        check_close(
            values, [&](std::size_t i) { return expected(static_cast<int>(i) % width, static_cast<int>(i) / width); },
            tolerance);
    }
};

/// Runs a kernel from one picture to another, and compares with `expected` of the first.
template <class... More>
void check_filter(Corpus& c, std::string_view kernel, double tolerance,
                  const std::function<double(const Picture&, int, int)>& expected, More... more) {
    Picture in(c, 37, 21);
    Picture out = in;
    c.run(kernel, in.cover(), in.plane(c), out.plane(c), more...);
    out.check([&](int x, int y) { return expected(in, x, y); }, tolerance);
}

void blur(Corpus& c) {
    const std::array weights{0.05F, 0.1F, 0.2F, 0.3F, 0.15F, 0.125F, 0.075F};
    c.rig.context().compute({}, [&](ComputePass& pass) { pass.set(c.module, "weights", weights); });
    Picture in(c, 37, 21);
    Picture middle = in;
    Picture out = in;
    c.run("blur<1, 0>", in.cover(), in.plane(c), middle.plane(c));
    c.run("blur<0,1>", in.cover(), middle.plane(c), out.plane(c));
    out.check(
        [&](int x, int y) {
            double sum = 0;
            for (int i = 0; i < 49; ++i)
                sum += weights.at(i % 7) * weights.at(i / 7) * in(x + i % 7 - 3, y + i / 7 - 3);
            return sum;
        },
        1e-6);
}

void bilateral(Corpus& c) {
    check_filter(
        c, "bilateral", 1e-5,
        [](const Picture& in, int x, int y) {
            double sum = 0;
            double total = 0;
            for (int i = 0; i < 25; ++i) {
                const int dx = i % 5 - 2;
                const int dy = i / 5 - 2;
                const double weight =
                    std::exp(-(dx * dx + dy * dy) / 3.0 - std::pow(in(x + dx, y + dy) - in(x, y), 2) / 0.25);
                sum += weight * in(x + dx, y + dy);
                total += weight;
            }
            return sum / total;
        },
        3.0F, 0.25F);
}

void median(Corpus& c) {
    check_filter(
        c, "median", 0,
        [](const Picture& in, int x, int y) {
            std::array<double, 25> window{};
            for (int i = 0; i < 25; ++i) window.at(i) = in(x + i % 5 - 2, y + i / 5 - 2);
            std::ranges::sort(window);
            return window[12];
        },
        2);
}

void edge_angles(Corpus& c) {
    check_filter(c, "edge_angles", 5e-6, [](const Picture& in, int x, int y) {
        double across = 0;
        for (int dy = -1; dy <= 1; ++dy) across += (2 - std::abs(dy)) * (in(x + 1, y + dy) - in(x - 1, y + dy));
        return across;
    });
}

void histogram(Corpus& c) {
    const auto codes = c.random<unsigned char>(5000, 0, 256);
    std::vector<unsigned> bins(256);
    c.run("histogram", {{7}, {96}}, codes, 5000, bins);
    check_close(bins, [&](std::size_t code) { return static_cast<double>(std::ranges::count(codes, code)); });
}

void transpose(Corpus& c) {
    Picture in(c, 37, 21);
    Picture out(c, 21, 37);
    c.run("transpose", in.cover(), in.plane(c), out.plane(c));
    out.check([&](int x, int y) { return in(y, x); }, 0);
}

void jump_flood(Corpus& c) {
    using Seed = std::array<short, 2>;
    const std::vector<Seed> seeds{{3, 4}, {29, 2}, {15, 17}, {1, 30}};
    std::vector<Seed> grid(1024, {-1, -1});
    for (const Seed& seed : seeds) grid[seed[1] * 32 + seed[0]] = seed;
    for (const int step : {16, 8, 4, 2, 1, 1})
        c.run("jump_flood", {{2, 2}, {16, 16}}, std::vector(grid), grid, 32, step);
    for (int i = 0; i < 1024; ++i) {
        const auto distance = [&](Seed seed) { return std::hypot(seed[0] - i % 32, seed[1] - (i >> 5)); };
        REQUIRE(distance(grid[i]) == distance(std::ranges::min(seeds, {}, distance)));
    }
}

void advect(Corpus& c) {
    const auto velocity = c.random<float>(2UL * 37 * 21, -4, 4);
    check_filter(
        c, "advect", 1e-5,
        [&](const Picture& dye, int x, int y) {
            const std::size_t at = 2 * static_cast<std::size_t>(y * 37 + x);
            const double u = x - 0.5 * velocity[at];
            const double v = y - 0.5 * velocity[at + 1];
            double sum = 0;
            for (int i = 0; i < 49; ++i) {
                const int px = x + i % 7 - 3;
                const int py = y + i / 7 - 3;
                sum += std::max(1 - std::fabs(px - u), 0.0) * std::max(1 - std::fabs(py - v), 0.0) * dye(px, py);
            }
            return sum;
        },
        velocity, 0.5F);
}

// When it has converged, the pressure's Laplacian is the divergence.
void relax_pressure(Corpus& c) {
    Picture divergence(c, 16, 16);
    Picture pressure = divergence;
    c.run("relax_pressure", pressure.cover(), divergence.plane(c), pressure.plane(c), 300);
    const auto p = [&](int x, int y) { return std::min(x, y) < 0 || std::max(x, y) > 15 ? 0 : pressure(x, y); };
    divergence.check([&](int x, int y) { return p(x - 1, y) + p(x + 1, y) + p(x, y - 1) + p(x, y + 1) - 4 * p(x, y); },
                     2e-4);
}

void cosine_transform(Corpus& c) {
    Picture in(c, 16, 8);
    Picture out = in;
    c.run("cosine_transform", in.cover({8, 8}), in.plane(c), out.plane(c));
    const auto basis = [](int k, int n) {
        return std::sqrt((k == 0 ? 1 : 2) / 8.0) * std::cos(std::numbers::pi * (n + 0.5) * k / 8);
    };
    out.check(
        [&](int x, int y) {
            double sum = 0;
            for (int i = 0; i < 64; ++i) sum += basis(x % 8, i % 8) * basis(y, i / 8) * in(x / 8 * 8 + i % 8, i / 8);
            return sum;
        },
        2e-6);
}

// A glider is itself again after four steps, one cell further along each axis.
void life(Corpus& c) {
    const auto glider = [](int shift) {
        std::vector<unsigned char> cells(256);
        for (const auto& [x, y] : {std::pair{1, 0}, {2, 1}, {0, 2}, {1, 2}, {2, 2}})
            cells[(y + shift) % 16 * 16 + (x + shift) % 16] = 1;
        return cells;
    };
    std::vector<unsigned char> cells = glider(12);
    for (int step = 0; step < 12; ++step) c.run("life", {{2, 2}, {8, 8}}, std::vector(cells), cells, 16);
    CHECK(cells == glider(15));
}

void mandelbrot(Corpus& c) {
    std::vector<unsigned short> escapes(1024);
    c.run("mandelbrot", {{2, 2}, {16, 16}}, escapes, 32);
    check_close(escapes, [](std::size_t i) {
        int steps = 0;
        for (double x = 0, y = 0; steps < 100 && x * x + y * y <= 4; ++steps)
            y = 2 * std::exchange(x, x * x - y * y + (static_cast<double>(i % 32) / 16 - 2)) * y +
                (static_cast<double>(i >> 5) / 16 - 1);
        return steps;
    });
}

// Under a sky of 1 + y, a matt surface receives 1 + 2/3 of its normal's y.
void path_trace(Corpus& c) {
    Picture out(c, 8, 8);
    c.run("path_trace", out.cover({8, 8}), out.plane(c), 600);
    out.check([](int x, int y) { return std::hypot(x - 3.5, y - 3.5) > 3 ? 1 : 0.5 * (1 + 2 * (y - 3.5) / 9); }, 0.04);
}

const std::vector<CorpusCase> cases{{"blur", blur},
                                    {"bilateral", bilateral},
                                    {"median", median},
                                    {"edge_angles", edge_angles},
                                    {"histogram", histogram},
                                    {"transpose", transpose},
                                    {"jump_flood", jump_flood},
                                    {"advect", advect},
                                    {"relax_pressure", relax_pressure},
                                    {"cosine_transform", cosine_transform},
                                    {"life", life},
                                    {"mandelbrot", mandelbrot},
                                    {"path_trace", path_trace}};
CORPUS_TESTS(imaging, cases)

CPU_TEST_UNLESS("a transpose without its barrier passes unchecked, and is caught with both lines", without_nvrtc()) {
    const std::filesystem::path source = source_path("corpus/imaging.cu");
    const std::string text = read_text_file(source);
    const auto line_of = [&](std::string_view code) {
        return fmt::format("imaging.cu:{} ", 1 + std::ranges::count(text.substr(0, text.find(code)), '\n'));
    };
    for (const std::string flag : {"-lineinfo", "-G"}) {
        const std::string ptx = compile_cuda(text, source, {.defines = {"WITHOUT_BARRIER"}, .flags = {flag}});
        Corpus checked(rig, ptx);
        check_error(ErrorCode::kernel_fault,
                    {"a race in shared memory", "of 'tile'", line_of("tile[threadIdx.x][threadIdx.y]"),
                     line_of("tile[threadIdx.y][threadIdx.x] =")},
                    [&] { transpose(checked); });
        Rig lenient(Target::cpu, [](ContextOptions& options) { options.checked = false; });
        check_cases(lenient, ptx, {{"transpose", transpose}});
    }
}

}  // namespace
}  // namespace texelink::test
