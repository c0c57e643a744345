#include <complex>
#include <deque>
#include <map>
#include <numbers>
#include <numeric>

#include "corpus/corpus.hpp"
#include "libraries.ptx.hpp"
#include "libraries_debug.ptx.hpp"
#include "parallel.ptx.hpp"
#include "parallel_debug.ptx.hpp"
#include "texelink/io/files.hpp"

namespace texelink::test {
namespace {

template <class T>
std::vector<T> sorted(std::vector<T> values) {
    std::ranges::sort(values);
    return values;
}

double sum_of(const std::vector<int>& values, std::size_t first, std::size_t count) {
    const std::span part = std::span(values).subspan(first, count);
    return std::accumulate(part.begin(), part.end(), 0.0);
}

void scan(Corpus& c) {
    const auto in = c.random<int>(512, -99, 99);
    auto values = in;
    c.run("scan", {{1}, {256}, 2048}, values);
    check_close(values, [&](std::size_t i) { return sum_of(in, 0, i); });
}

void bitonic_sort(Corpus& c) {
    const auto in = c.random<long long>(256, -1e15, 1e15);
    auto keys = in;
    c.run("bitonic_sort", {{1}, {256}}, keys);
    CHECK(keys == sorted(in));
}

void fft(Corpus& c) {
    const auto in = c.random<float>(512, -1, 1);
    auto signal = in;
    c.run("fft", {{1}, {128}}, signal);
    check_close(
        signal,
        [&](std::size_t i) {
            std::complex<double> sum;
            for (std::size_t n = 0; n < 256; ++n)
                sum += std::complex<double>(in[2 * n], in[2 * n + 1]) *
                       std::polar(1.0, -std::numbers::pi * static_cast<double>((i - i % 2) * n) / 256);
            return i % 2 == 0 ? sum.real() : sum.imag();
        },
        2e-5);
}

void total(Corpus& c) {
    for (int launch = 0; launch < 2; ++launch) {
        const auto values = c.random<double>(128UL * 21, -1, 1);
        std::vector<double> sums(21);
        c.run("total", {{21}, {128}}, values, sums);
        CHECK(std::fabs(sums[0] - std::accumulate(values.begin(), values.end(), 0.0)) < 1e-11);
    }
}

void keep_positive(Corpus& c) {
    auto values = c.random<int>(640, -50, 50);
    std::vector<int> kept(640);
    std::vector<unsigned> count{0};
    c.run("keep_positive", {{5}, {128}}, values, kept, count);
    std::erase_if(values, [](int value) { return value <= 0; });
    kept.resize(count[0]);
    CHECK(sorted(kept) == sorted(values));
}

void radix_sort(Corpus& c) {
    const auto in = c.random<unsigned short>(128, 0, 65536);
    auto keys = in;
    c.run("radix_sort", {{1}, {128}}, keys);
    CHECK(keys == sorted(in));
}

void multiply_matrices(Corpus& c) {
    const auto a = c.random<float>(48UL * 48, -1, 1);
    const auto b = c.random<float>(48UL * 48, -1, 1);
    auto product = a;
    c.run("multiply_matrices<16>", {{3, 3}, {16, 16}}, a, b, product, 48U);
    check_close(
        product,
        [&](std::size_t i) {
            double sum = 0;
            for (std::size_t k = 0; k < 48; ++k) sum += double{a[i / 48 * 48 + k]} * b[k * 48 + i % 48];
            return sum;
        },
        1e-5);
}

void attract(Corpus& c) {
    const auto bodies = c.random<float>(4UL * 128, 0, 1);
    auto pulls = bodies;
    c.run("attract", {{2}, {64}, 1024}, bodies, pulls, 128U);
    check_close(
        pulls,
        [&](std::size_t i) {
            double sum = 0;
            for (std::size_t other = 0; other < 512 && i % 4 != 3; other += 4) {
                const auto along = [&](std::size_t axis) {
                    return double{bodies[other + axis]} - bodies[i / 4 * 4 + axis];
                };
                sum += bodies[other + 3] * along(i % 4) /
                       std::pow(std::pow(std::hypot(along(0), along(1), along(2)), 2) + 0.01, 1.5);
            }
            return sum;
        },
        1e-4);
}

void sparse_product(Corpus& c) {
    std::vector starts = sorted(c.random<int>(13, 0, 900));
    const auto columns = c.random<int>(900, 0, 50);
    const auto entries = c.random<int>(900, -9, 9);
    const auto x = c.random<int>(50, -9, 9);
    std::vector<int> y(12);
    c.run("sparse_product", {{3}, {128}}, starts, columns, entries, x, y);
    check_close(y, [&](std::size_t row) {
        int sum = 0;
        for (int i = starts[row]; i < starts[row + 1]; ++i) sum += entries[i] * x[columns[i]];
        return sum;
    });
}

void count_keys(Corpus& c) {
    auto keys = c.random<unsigned long long>(1024, 1, 200);
    std::map<unsigned long long, unsigned> expected;
    for (auto& key : keys) ++expected[key *= 0x100000001];
    std::vector<unsigned long long> table(257);
    std::vector<unsigned> counts(257);
    c.run("count_keys", {{8}, {128}}, keys, table, counts, 257U);
    for (std::size_t i = 0; i < table.size(); ++i) CHECK(counts[i] == expected[table[i]]);
    CHECK(std::accumulate(counts.begin(), counts.end(), 0U) == 1024);
}

void breadth_first(Corpus& c) {
    const auto edges = c.random<int>(256, 0, 128);
    std::vector expected(128, 1 << 20);
    expected[0] = 0;
    int count = 0;
    for (std::deque<std::size_t> queue{0}; !queue.empty(); queue.pop_front(), ++count) {
        for (const int next : {edges[2 * queue.front()], edges[2 * queue.front() + 1]}) {
            if (expected[next] < 1 << 20) continue;
            expected[next] = expected[queue.front()] + 1;
            queue.push_back(static_cast<std::size_t>(next));
        }
    }
    std::vector<int> depths(128);
    std::vector<int> reached(3);
    c.run("breadth_first", {{1}, {128}}, edges, depths, reached);
    CHECK(depths == expected);
    CHECK(reached == std::vector{count, 0, 1});
}

void pipeline(Corpus& c) {
    const auto in = c.random<int>(5UL * 64, 0, 100);
    std::vector<int> out(64);
    c.run("pipeline", {{1}, {128}}, in, out, 5);
    check_close(out, [&](std::size_t i) {
        double sum = 0;
        for (std::size_t round = 0; round < 5; ++round) sum += std::pow(3, 4 - round) * in[round * 64 + (i ^ 31)];
        return sum;
    });
}

void count_under_lock(Corpus& c) {
    std::vector<int> totals(2);
    c.run("count_under_lock", {{2}, {96}}, totals);
    CHECK(totals == std::vector(2, 95 * 96 / 2));
}

void summarise(Corpus& c) {
    struct Summary {
        long long least = 0;
        double sum = 0;
        float halves = 0;
        int most = -1;
        unsigned any = 0, all = ~0U, parity = 0, countdown = 0;
        int balance = 0;
        unsigned short ticket = 0;

        bool operator==(const Summary&) const = default;
    };
    const auto values = c.random<int>(256, -5000, 4000);
    Summary expected{.least = std::ranges::min(values) * (1LL << 32),
                     .sum = sum_of(values, 0, 256),
                     .halves = 128,
                     .most = std::ranges::max(values),
                     .countdown = 300 - 256,
                     .ticket = 256};
    for (const int value : values) {
        expected.any |= static_cast<unsigned>(value) & 0xf0f0;
        expected.all &= static_cast<unsigned>(value) | 0x0ff0;
        expected.parity ^= static_cast<unsigned>(value);
        expected.balance -= value;
    }
    std::vector<Summary> summary(1);
    c.run("summarise", {{4}, {64}}, values, summary);
    CHECK(summary[0] == expected);
}

void multiply_wide(Corpus& c) {
    auto words = c.random<std::uint32_t>(256, 0, 0x1p32);
    std::fill_n(words.begin(), 4, ~0U);
    const auto factors = values_of<std::uint64_t>(std::as_bytes(std::span(words)));
    std::vector<__uint128_t> products(64);
    c.run("multiply_wide", {{1}, {64}}, factors, products);
    for (std::size_t i = 0; i < 64; ++i) REQUIRE((products[i] == __uint128_t{factors[2 * i]} * factors[2 * i + 1]));
}

void quantized_layer(Corpus& c) {
    const auto weights = c.random<signed char>(16UL * 40, -128, 128);
    const auto inputs = c.random<signed char>(16, -128, 128);
    std::vector<int> outputs(40);
    c.run("quantized_layer", {{1}, {40}}, weights, inputs, outputs);
    check_close(outputs, [&](std::size_t i) {
        int sum = 0;
        for (std::size_t k = 0; k < 16; ++k) sum += weights[16 * i + k] * inputs[k ^ 3];
        return std::max(sum, 0);
    });
}

const std::vector<CorpusCase> cases{{"scan", scan},
                                    {"bitonic_sort", bitonic_sort},
                                    {"fft", fft},
                                    {"total", total},
                                    {"keep_positive", keep_positive},
                                    {"radix_sort", radix_sort},
                                    {"multiply_matrices", multiply_matrices},
                                    {"attract", attract},
                                    {"sparse_product", sparse_product},
                                    {"count_keys", count_keys},
                                    {"breadth_first", breadth_first},
                                    {"pipeline", pipeline},
                                    {"count_under_lock", count_under_lock},
                                    {"summarise", summarise},
                                    {"multiply_wide", multiply_wide},
                                    {"quantized_layer", quantized_layer}};
CORPUS_TESTS(parallel, cases)

CPU_TEST_UNLESS("a tile that is filled again while other warps may still read it is caught", without_nvrtc()) {
    const std::filesystem::path source = source_path("corpus/parallel.cu");
    Corpus corpus(rig, compile_cuda(read_text_file(source), source, {.defines = {"WITHOUT_BARRIER"}}));
    check_error(ErrorCode::kernel_fault,
                {"a race in shared memory: it writes", "of 'right'", "of another warp read at"},
                [&] { multiply_matrices(corpus); });
}

void group_sums(Corpus& c) {
    const auto in = c.random<int>(128, 0, 1000);
    std::vector<int> out(512);
    c.run("group_sums", {{1}, {128}}, in, out);
    // Threads hold the values in reverse.
    check_close(out, [&](std::size_t at) -> double {
        const std::size_t i = at / 4;
        if (at % 4 < 2) return at % 4 == 0 ? sum_of(in, i / 8 * 8, 8) : sum_of(in, i, 32 - i % 32);
        if (at % 4 == 2) return std::ranges::max(std::span(in).subspan(i / 64 * 64, 64));
        std::vector<int> alike;
        std::ranges::copy_if(std::span(in).subspan(i / 32 * 32, 32), std::back_inserter(alike),
                             [&](int value) { return value % 4 == in[i] % 4; });
        return sum_of(alike, 0, alike.size()) + alike[0];
    });
}

void cub_reduce(Corpus& c) {
    const auto in = c.random<int>(128, -1000, 1000);
    std::vector<long long> out(10);
    c.run("cub_reduce", {{1}, {128}}, in, out, 101);
    check_close(out, [&](std::size_t i) {
        if (i >= 2) return sum_of(in, 16 * (i - 2), 16);
        return i == 0 ? sum_of(in, 0, 101) : std::ranges::max(in);
    });
}

void cub_scan(Corpus& c) {
    const auto in = c.random<int>(512, -99, 99);
    auto values = in;
    std::vector<int> by_warp(128);
    c.run("cub_scan", {{1}, {128}}, values, by_warp);
    check_close(values, [&](std::size_t i) { return sum_of(in, 0, i); });
    check_close(by_warp, [&](std::size_t i) { return sum_of(in, i / 32 * 32, i % 32 + 1); });
}

void cub_sort(Corpus& c) {
    const auto in = c.random<float>(512, -99, 99);
    auto rising = in;
    auto falling = in;
    c.run("cub_sort", {{1}, {128}}, rising, falling);
    CHECK(rising == sorted(in));
    CHECK(std::vector(falling.rbegin(), falling.rend()) == sorted(in));
}

void cub_histogram(Corpus& c) {
    const auto codes = c.random<unsigned char>(512, 0, 256);
    std::vector<unsigned> bins(256, 9);
    c.run("cub_histogram", {{1}, {128}}, codes, bins);
    check_close(bins, [&](std::size_t code) { return static_cast<double>(std::ranges::count(codes, code)); });
}

const std::vector<CorpusCase> library_cases{{"group_sums", group_sums},
                                            {"cub_reduce", cub_reduce},
                                            {"cub_scan", cub_scan},
                                            {"cub_sort", cub_sort},
                                            {"cub_histogram", cub_histogram}};
CORPUS_TESTS(libraries, library_cases)

}  // namespace
}  // namespace texelink::test
