// No command loses a file or a value in silence.

#include "cli/shell.hpp"
#include "io/fixtures.hpp"

namespace texelink::test {
namespace {

TEST_CASE("no output replaces an input, under any name") {
    const Shell shell;
    shell.put("k.cu", "#include \"k.h\"\n__global__ void k(cudaSurfaceObject_t) {}");
    shell.put("k.h", "");
    shell.put("a.pgm", "P5 1 1 255\na");
    shell.succeeds("texelink convert a.pgm a.png && ln a.png hard.png && ln -s a.png soft.png && ln -s k.h k.png");
    const std::string before = read_text_file(shell / "a.png");
    for (const std::string line :
         {"diff a.png a.pgm -o ./a.png", "quantize a.png --to e4m3 --codes hard.png", "render a.png -o soft.png",
          "render lod --open a.png -o a.png", "convert a.pgm a.png a.png,shape=2d_array",
          "render k.cu surf:b.png,from=a.png -o a.png", "render k.cu surf:b.png,size=1x1 -o k.png",
          "run add.ptx --grid 1 out:add.ptx,bytes=8 u32:1/2 i16:0"})
        shell.fails(2, "texelink " + line, {"would replace the input"});
    CHECK((read_text_file(shell / "a.png") == before && read_text_file(shell / "add.ptx") == add_ptx));

    shell.succeeds("texelink convert a.png a.png,format=rgba8_unorm");
    CHECK(text_of(read_image(shell / "a.png").bytes()) == "aaa\xff");
    shell.put("depth.exr", fixture("mixed.exr"));
    shell.fails(2, "texelink convert depth.exr depth.exr", {"in place", "left out: Z"});
    shell.fails(2, "texelink convert cat.png cat.png,format=r8_unorm", {"in place", "channels"});
}

TEST_CASE("a report that cannot be printed leaves the old output") {
    const Shell shell;
    shell.put("old.bin", "precious");
    shell.put("a.pgm", "P5 1 1 255\na");
    for (const std::string line : {"run add.ptx --grid 1 out:old.bin,bytes=8 u32:1/2 i16:0",
                                   "convert a.pgm old.bin --json", "diff a.pgm a.pgm -o old.bin"})
        shell.fails(2, "texelink " + line + " >/dev/full", {"standard output"});
    CHECK(read_text_file(shell / "old.bin") == "precious");
}

TEST_CASE("render and convert write the same values, and warn alike") {
    const Shell shell;
    shell.put("light.npy", npy_file("'<f4'", "(1, 2)", packed({0.2F, 50.0F})));
    for (const std::string command : {"convert light.npy", "render light.npy -o"}) {
        check_mentions(shell.run("texelink " + command + " plain.png").errors, {"warning", "1 texels", "clamped"});
        CHECK(values_of<std::uint16_t>(read_image(shell / "plain.png").bytes()) ==
              std::vector<std::uint16_t>{13107, 65535});
        check_mentions(shell.run("texelink " + command + " curved.png,format=rgba8_srgb").errors, {"clamped"});
        CHECK(values_of<std::uint32_t>(read_image(shell / "curved.png").bytes())[0] == 0xff7c7c7c);
    }
}

TEST_CASE("diff does not vouch for what reading lost") {
    const Shell shell;
    const auto verdict = [&](double first, double second, const std::string& options) {
        shell.put("a.npy", npy_file("'<f8'", "(1,)", packed({first})));
        shell.put("b.npy", npy_file("'<f8'", "(1,)", packed({second})));
        const ProcessResult result = shell.run("texelink diff a.npy b.npy " + options);
        return fmt::format("{} {}", result.status, result.output.substr(0, 9));
    };
    CHECK(verdict(1e39, 1e300, "--tolerance 1") == "1 undecided");
    CHECK(verdict(0.1, 0.1 + 1e-12, "") == "1 undecided");
    CHECK(verdict(0.1, 0.1 + 1e-12, "--tolerance 1e-6") == "0 0 of 1 te");
    CHECK(verdict(0.1, 0.1, "") == "0 identical");
    shell.put("depth.exr", fixture("mixed.exr"));
    const ProcessResult without_depth =
        shell.run("texelink convert depth.exr flat.exr && texelink diff depth.exr flat.exr");
    CHECK((without_depth.status == 1 && without_depth.output.starts_with("undecided")));
}

}  // namespace
}  // namespace texelink::test
