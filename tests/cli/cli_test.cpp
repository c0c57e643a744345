// The program as a user meets it: arguments in, files, messages and an exit status out.

#include <nlohmann/json.hpp>

#include "cli/shell.hpp"
#include "harness/lookups.hpp"
#include "support/text.hpp"
#include "texelink/io/files.hpp"
#include "texelink/io/image_file.hpp"

namespace texelink::test {
namespace {

namespace fs = std::filesystem;

TEST_CASE("bad usage and bad files give a clear message, status 2, and no change to old outputs") {
    const Shell shell;
    shell.put("old.png", "precious");
    shell.put("broken.png", read_text_file(shell / "cat.png").substr(0, 5000));
    shell.put("short.bin", "12345");
    const std::vector<std::pair<std::string, std::vector<std::string>>> cases{
        {"frobnicate", {"frobnicate", "--help"}},
        {"render teapot -o old.png", {"unknown sample 'teapot'", "scene"}},
        {"render scene", {"--output"}},
        {"render scene -o old.png --set glow=1", {"'glow'", "exposure"}},
        {"render scene -o old.png --set exposure=99", {"-6 to 6"}},
        {"render scene -o old.png --size 0x4", {"start at 1"}},
        {"render lod -o old.png --set bias=0.3", {"steps of 0.125"}},
        {"render lod -o old.png --show zom=2", {"'zom'", "zoom"}},
        {"view missing.png", {"missing.png"}},
        {"render scene -o nowhere/x.png", {"nowhere/x.png"}},
        {"convert missing.png old.png", {"missing.png", "No such file"}},
        {"convert broken.png old.png", {"broken.png", "ends too early"}},
        {"convert add.ptx old.png", {"not a PNG, JPEG"}},
        {"convert short.bin old.png", {"format and a size"}},
        {"convert short.bin,format=r16_uint,size=3 old.png", {"takes 6 bytes", "there are 5"}},
        {"convert cat.png old.png,format=rgb8", {"unknown format 'rgb8'", "rgba8_unorm"}},
        {"convert cat.png old.png,fromat=r8_unorm", {"unknown key 'fromat'"}},
        {"convert cat.png out.jpg", {".png, .exr"}},
        {"run cat.png", {".cu or .ptx"}},
        {"run add.ptx --grid 1 out:short.bin,bytes=8", {"takes 3 arguments", "got 1"}},
        {"run add.ptx --grid 1 out:short.bin,bytes=8 u32:1/2 f32:1", {"parameter 3", "32-bit float"}},
        {"run add.ptx --grid 1 out:short.bin,bytes=8 u32:1/2 i16:40000", {"40000", "32767"}},
        {"run add.ptx --grid 1 out:short.bin,bytes=8 u32:1/2 7", {"'7' needs its kind"}},
        {"run add.ptx out:short.bin,bytes=8 u32:1/2 i16:1", {"--grid"}},
        {"run add.ptx --kernel sub --grid 1", {"no kernel 'sub'", "add"}},
        {"run add.ptx tex:cat.png,coords=texel,address=wrap", {"silently clamps"}},
        {"info --executor gpu", {"auto, cuda, cpu"}},
        {"quantize cat.png --to e3m4 -o old.png", {"'e3m4'", "ue5m3, e4m3"}},
        {"quantize cat.png --to ue5m3 --round rs -o old.png", {"ue5m3 has no rs", "rn, rz, rp, satfinite"}},
        {"quantize cat.png --to ue8m0 --round rn", {"ue8m0 has no rn", "rz, rp"}},
        {"quantize cat.png --to ue5m3 --round rp --scale 1", {"cannot combine", "a scale with rn or rz"}},
        {"quantize cat.png --to f16 --scale 1", {"no scaled form"}},
        {"quantize cat.png --to e4m3 --scale 128", {"-127 to 127"}},
        {"quantize cat.png --to e4m3 --block nvfp4", {"e2m1 alone"}},
        {"quantize cat.png --to bf16 --block mx", {"e4m3, e5m2"}},
        {"quantize cat.png --to e4m3 -o old.png --codes ./old.png", {"two outputs"}},
        {"bench nothing", {"warp, tone-map"}},
    };
    for (const auto& [line, parts] : cases) shell.fails(2, "texelink " + line, parts);
    CHECK(read_text_file(shell / "old.png") == "precious");
    CHECK(read_text_file(shell / "short.bin") == "12345");
    CHECK(std::distance(fs::directory_iterator(shell / ""), {}) == 5);
}

TEST_CASE("a missing driver, device or display gives status 4") {
    const Shell shell;
    shell.fails(4, "TEXELINK_CUDA_DRIVER=/no/libcuda.so texelink render scene -o x.png --executor cuda",
                {"no NVIDIA driver", "cpu executor"});
    shell.fails(4, "VK_DRIVER_FILES=/no/icd.json VK_ICD_FILENAMES=/no/icd.json VK_ADD_DRIVER_FILES= texelink info",
                {"Vulkan driver"});
    shell.fails(4, "XDG_RUNTIME_DIR=/no texelink view scene", {"no display"});
}

TEST_CASE("run passes numbers, structs, buffers and symbols, and a fault is status 3") {
    const Shell shell;
    shell.put("start.bin", std::string_view("abcd\x05\0\0\0", 8));
    shell.succeeds(
        "texelink run add.ptx --grid 1 --block 1 --repeat 70 --symbol extra=u32:0x10 'out:a, "
        "b.bin,from=start.bin' u32:6/7 i16:-8");
    CHECK(values_of<int>(read_file(shell / "a, b.bin")) == std::vector{0x64636261, 5 + 70 * (42 - 8 + 16)});
    shell.fails(3, "texelink run add.ptx --executor cpu --grid 1 out:start.bin,bytes=4 u32:6/7 i16:0",
                {"kernel 'add'", "add.ptx:8", "buffer 'start.bin'"});
    CHECK(fs::file_size(shell / "start.bin") == 8);
    shell.put("LOOP.PTX", ".version 8.0 .target sm_75 .entry loop() { again: bra again; }");
    shell.fails(3, "texelink run LOOP.PTX --executor cpu --grid 1 --timeout 0.5", {"time-out"});
}

TEST_CASE("run compiles CUDA source, and samples and stores images" * Unless{without_nvrtc()}) {
    const Shell shell;
    fs::create_directories(shell / "include");
    shell.put("include/shift.h", "#define SHIFT (SCALE * 451)\n");
    shell.put("flip.cu",
              "\xEF\xBB\xBF// Größe\r\n#include <cuda_fp16.h>\r\n#include \"shift.h\"\r\n"
              "__global__ void flip(cudaTextureObject_t in, cudaSurfaceObject_t out) {\r\n"
              "  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;\r\n"
              "  surf2Dwrite(tex2D<uchar4>(in, (x + SHIFT + 0.5f) / 451, (y + 0.5f) / 300), out, 4 * x, y, "
              "cudaBoundaryModeZero);\r\n}\r\n");
    shell.succeeds(
        "texelink run flip.cu -I include -DSCALE=1 tex:cat.png,address=mirror/clamp,read=element "
        "surf:out.png,size=451x300,format=rgba8_unorm");
    const HostImage cat = read_image(shell / "cat.png");
    HostImage mirrored(cat.desc());
    for (std::uint32_t i = 0; i < 451 * 300; ++i) mirrored.set({450 - i % 451, i / 451}, cat.get({i % 451, i / 451}));
    CHECK(compare(read_image(shell / "out.png"), mirrored).outliers == 0);

    check_mentions(shell.succeeds("texelink run flip.cu -I include -DSCALE=1 tex:cat.png,address=mirror,read=element "
                                  "surf:out.png,size=40x30 --explain 20,7"),
                   {"block (1, 0, 0), thread (4, 7, 0)", "flip.cu:6", "x  471.500 texels; mirror: 430", "tap (430, 7)",
                    "store out.png at (20, 7)"});
    shell.fails(
        2, "texelink run flip.cu -I include -DSCALE=1 tex:cat.png,read=element surf:out.png,size=4x4 --explain 4,0",
        {"outside level 0"});
    shell.fails(2, "texelink run flip.cu -I include tex:cat.png surf:out.png,size=4x4", {"flip.cu(6)", "SCALE"});
    shell.fails(4, "TEXELINK_NVRTC=/no/libnvrtc.so TEXELINK_NVCC=/no/nvcc texelink run flip.cu", {"needs NVRTC"});
}

TEST_CASE("a kernel file works as it is: templates, system headers, host code, any text and any path" *
          Unless{either(without_nvrtc(), without_program("nvcc"))}) {
    const Shell shell;
    const std::string kernel =
        "#include \"step, größe.h\"\r\n// Größe: 大きさ \xe9\r\nenum Kind { plain, odd };\r\n"
        "template <unsigned N, Kind K = plain> __global__ void fill(int* out) {\r\n"
        "    out[threadIdx.x] = N * STEP + K + EXTRA; printf(\"N is %u\\n\", N);\r\n}\r\n";
    const std::string launcher =
        "void launch(int* out) { fill<9><<<1, 1>>>(out); }\nint main() { std::vector<int> v; puts(\"host\"); }";
    fs::create_directory(shell / "ядро, $x 1");
    shell.put("ядро, $x 1/step, größe.h", "#define STEP 10\n");
    shell.put("ядро, $x 1/lean.cu", "\xEF\xBB\xBF" + kernel);
    shell.put("ядро, $x 1/whole.cu", "\xEF\xBB\xBF#include <stdio.h>\r\n#include <vector>\r\n" + kernel + launcher);
    for (const std::string file : {"lean.cu", "whole.cu"}) {
        const std::string command =
            "texelink run 'ядро, $x 1/" + file + "' --executor cpu --grid 1 -D 'EXTRA=(0,100)' 'out:a b.bin,bytes=4' ";
        for (const auto& [options, value] :
             {std::pair{"--kernel 'fill<3>'", 130}, {"-G --kernel 'fill<1 + 1, odd>'", 121}}) {
            const ProcessResult result = shell.run(command + "--block 1 " + options);
            CHECK_MESSAGE(result.status == 0, result.errors);
            CHECK(values_of<int>(read_file(shell / "a b.bin")) == std::vector{value});
            check_mentions(result.output, {fmt::format("N is {}\n", (value - 100) / 10)});
            CHECK((result.errors.find("compiled with nvcc") != std::string::npos) == (file == "whole.cu"));
        }
        shell.fails(3, command + "--block 2 --kernel 'fill<3>'",
                    {"ядро, $x 1/" + file + (file == "lean.cu" ? ":5" : ":7"), "thread (1, 0, 0)"});
        shell.fails(2, command + "--kernel 'fill<int>'", {"does not compile", "fill"});
    }
    shell.put("typo.cu", "#include <stdio.h>\n__global__ void k() { nothing(); }");
    shell.fails(2, "texelink run typo.cu --grid 1", {"typo.cu(2)", "nothing"});
    shell.fails(2, "TEXELINK_NVCC=absent texelink run typo.cu --grid 1", {"stdio.h", "nvcc", "was not found"});
}

TEST_CASE("--checked finds a race, and a long run shows progress on a terminal alone" *
          Unless{either(without_nvrtc(), without_program("script"))}) {
    const Shell shell;
    shell.put("race.cu",
              "__global__ void k(int* out) { __shared__ int all[64];\nall[threadIdx.x] = 1;\n*out = all[63 - "
              "threadIdx.x]; }");
    const std::string race = "texelink run race.cu --executor cpu --grid 1 --block 64 out:o.bin,bytes=4";
    shell.succeeds(race);
    shell.fails(3, race + " --checked", {"race.cu:3", "race.cu:2"});
    shell.put("spin.cu", "__global__ void spin(volatile int* flag) { while (*flag == 0) {} }");
    const std::string spin = "texelink run spin.cu --executor cpu --grid 9 --timeout 1.6 out:o.bin,bytes=4";
    const ProcessResult piped = shell.run(spin);
    CHECK((piped.status == 3 && piped.errors.find("running spin") == std::string::npos));
    check_mentions(shell.run("TERM=xterm script -qec '" + spin + "' /dev/null").output,
                   {"running spin: ", "%", "time-out"});
}

TEST_CASE("convert, diff, info and list") {
    const Shell shell;
    shell.succeeds(
        "texelink convert cat.png cat.exr,format=rgba16_float && texelink convert cat.exr cat.bin,format=rgba8_unorm");
    check_mentions(shell.succeeds("texelink diff cat.png cat.bin,format=rgba8_unorm,size=451x300"), {"identical"});
    CHECK(shell.run("texelink diff cat.png cat.exr -o difference.png").status == 1);
    CHECK(read_image(shell / "difference.png").desc().extent == Extent{451, 300});
    // A half is within 2^-12 of a value below 1.
    CHECK(nlohmann::json::parse(
              shell.succeeds("texelink diff cat.png cat.exr --tolerance 0.000245 --json"))["differing"] == 0);
    CHECK(nlohmann::json::parse(shell.succeeds("texelink --json info cat.exr"))["format"] == "rgba16_float");
    CHECK(nlohmann::json::parse(shell.succeeds("texelink info --json --executor cpu --transport host"))["transport"] ==
          "host");
    CHECK(shell.succeeds("texelink list").starts_with("scene "));
    check_mentions(shell.succeeds("texelink list scene"), {"exposure", "forest|courtyard"});
}

TEST_CASE("a folder of textures is taken as it is") {
    const Shell shell;
    const auto copy = [&](const std::string& from, const std::string& to) {
        fs::copy_file(source_path("io/files/" + from), shell / to);
    };
    const auto info = [&](const std::string& image) {
        return nlohmann::json::parse(shell.succeeds("texelink info --json " + image));
    };
    const auto warns = [&](const std::string& line, const std::vector<std::string>& parts) {
        const ProcessResult result = shell.run(line);
        CHECK(result.status == 0);
        check_mentions(result.errors, parts);
    };
    copy("bc7.dds", "стена, 壁 1.png");
    copy("bc7.dds.bin", "wall.bin");
    copy("turned.jpg", "photo");
    copy("turned.jpg", "photo.bin");
    copy("mixed.exr", "depth.exr");
    check_mentions(shell.succeeds("texelink info 'стена, 壁 1.png'"), {"15x10 rgba8_unorm", "DDS: BC7"});
    shell.succeeds("texelink diff 'стена, 壁 1.png' wall.bin,format=rgba8_unorm,size=15x10");
    shell.succeeds("texelink diff photo photo.bin && texelink render photo --size 64x64 -o shown.npy");
    CHECK(info("photo")["type"] == "JPEG");
    warns("texelink convert depth.exr depth.png,format=rgba8_unorm", {"left out: Z", "45 texels", "clamped"});

    for (const std::string face : {"posx", "negx", "posy", "negy", "posz", "negz"})
        shell.put("sky " + face + ".pgm", "P5 2 2 255\n" + face);
    shell.succeeds("texelink convert 'sky {face}.pgm' 'a, b.ktx2,levels=all'");
    shell.succeeds(
        "texelink convert 'sky '{pos,neg}x.pgm 'sky '{pos,neg}y.pgm 'sky '{pos,neg}z.pgm sky.bin,shape=cube");
    CHECK(read_text_file(shell / "sky.bin") == "posxnegxposynegyposznegz");
    shell.succeeds("texelink diff 'a, b.ktx2,levels=1' sky.bin,format=r8_unorm,shape=cube,size=2");
    CHECK((info("'a, b.ktx2'")["shape"] == "cube" && info("'a, b.ktx2'")["levels"] == 2));
    warns("texelink convert 'a, b.ktx2' strip.png,levels=1", {"6 faces", "strip"});
    shell.fails(2, "texelink convert 'a, b.ktx2' sky.npy", {"2 levels", "levels=1"});
    shell.fails(2, "texelink convert photo photo cat.png", {"shape=cube"});
    shell.fails(2, "texelink info 'sea {face}.pgm'", {"px nx"});
    fs::remove(shell / "sky negy.pgm");
    shell.fails(2, "texelink info 'sky {face}.pgm'", {"sky negy.pgm", "No such file"});
}

TEST_CASE("quantize converts, scales and counts") {
    const Shell shell;
    const auto quantize = [&](std::vector<float> values, const std::string& options) {
        write_file(shell / "in.bin", std::as_bytes(std::span(values)));
        return nlohmann::json::parse(shell.succeeds(
            fmt::format("texelink quantize in.bin,format=r32_float,size={} --json -o out.bin --codes codes.bin {}",
                        values.size(), options)));
    };
    const auto codes = [&](const std::string& name = "codes.bin") {
        return values_of<std::uint8_t>(read_file(shell / name));
    };
    const auto decoded = [&] { return values_of<float>(read_file(shell / "out.bin")); };
    using Bytes = std::vector<std::uint8_t>;

    auto report = quantize({1.0625F, -1, 1e-9F, 120000, NAN}, "--to ue5m3 --satfinite");
    CHECK(codes() == Bytes{0x78, 0x78, 0, 0xfe, 0xff});
    for (const char* count : {"saturated", "flushed", "negative", "nan"}) CHECK_MESSAGE(report[count] == 1, count);
    CHECK(report["largest_error"] == 5312);
    CHECK(report["psnr"].get<double>() == doctest::Approx(20 * std::log10(120000 / (5312 / 2.0))));

    quantize({2.125F, 2.375F}, "--to ue5m3 --scale 1");
    CHECK((codes() == Bytes{0x78, 0x7a} && decoded() == std::vector{2.0F, 2.5F}));
    quantize({-3, 1}, "--to bf16 --relu");
    CHECK(codes() == Bytes{0, 0, 0x80, 0x3f});

    std::vector<float> blocks(33, 0.25F);
    blocks[5] = -500;
    CHECK(quantize(blocks, "--to e4m3 --block mx --scales scales.bin")["saturated"] == 1);
    CHECK((codes("scales.bin") == Bytes{127, 117} && decoded()[5] == -448 && decoded()[32] == 0.25));
    CHECK(quantize(blocks, "--to e4m3 --block mx-up")["largest_error"] == 12);
    blocks[5] = 5376;
    blocks[17] = 100;
    CHECK(quantize(blocks, "--to e2m1 --block nvfp4")["tensor_scale"] == 2);
    CHECK((decoded()[5] == 5376 && decoded()[17] == 96));

    // 1.1 lies a fifth of the way from 1 to 1.5.
    quantize(std::vector(20000, 1.1F), "--to e2m1 --round rs --seed 7");
    const Bytes first = codes();
    CHECK(std::abs(std::ranges::count(first, 3) - 4000) < 250);
    quantize(std::vector(20000, 1.1F), "--to e2m1 --round rs --seed 8");
    CHECK(codes() != first);
    check_mentions(shell.succeeds("texelink quantize cat.png --to e2m3 -o small.png"), {"PSNR", "peak of 1"});
    CHECK(read_image(shell / "small.png").desc().format == VK_FORMAT_R8G8B8A8_UNORM);
}

TEST_CASE("render is deterministic, and is what the bare command does with no display") {
    const Shell shell;
    shell.succeeds("texelink && texelink render scene -o again.png --threads 1 && cmp texelink.png again.png");
    CHECK(read_image(shell / "texelink.png").desc().extent == Extent{1280, 720});
}

TEST_CASE("bench checks its outputs and reports ratios") {
    const auto report = nlohmann::json::parse(Shell().succeeds("command texelink bench --rounds 1 --shrink 4 --json"));
    REQUIRE(report["benchmarks"].size() + report["skipped"].size() == 48);
    if (report["executor"] == "cpu") CHECK((report["skipped"].size() == 9 && report["shaders_mean_ratio"] > 0));
    CHECK(report["viewer"].size() == 11);
    CHECK(report["viewer_files"].size() == 3);
    for (const auto& times : report["viewer"])
        CHECK((times["control_milliseconds"] > 0 && times["recomputed_unchanged"] == false));
    for (const auto& benchmark : report["benchmarks"])
        CHECK((benchmark["outputs_agree"] == true && benchmark["speed_ratio"] > 0));
}

TEST_CASE("the benchmarks' kernels run no instruction a thread at a time, and the SIMD target can be limited") {
    const Shell shell;
    const ProcessResult result =
        shell.run("TEXELINK_PROFILE=1 command texelink bench shaders warp-sums --executor cpu --rounds 1 --shrink 4");
    CHECK(result.status == 0);
    check_mentions(result.errors, {"no instruction ran a thread at a time"});
    const std::string portable = shell.succeeds("TEXELINK_SIMD=portable texelink info --executor cpu");
    CHECK((portable.find("SCALAR") != std::string::npos || portable.find("EMU128") != std::string::npos));
    CHECK(shell.succeeds("TEXELINK_SIMD=avx2 texelink info --executor cpu").find("AVX3") == std::string::npos);
    shell.fails(2, "TEXELINK_SIMD=sse texelink info --executor cpu", {"TEXELINK_SIMD", "avx2 or portable"});
    shell.fails(2, "TEXELINK_PROFILE=yes texelink info --executor cpu", {"TEXELINK_PROFILE", "0 or 1"});
}

TEST_CASE("a recording covers the open questions, replays, and shows a changed value") {
    const Shell shell;
    check_mentions(shell.succeeds("texelink check queries --executor cpu --record own.json"), {"txq", " 0 failed"});
    check_mentions(
        shell.succeeds("texelink check --executor cpu --replay own.json"),
        {"imported", "precision", "odd-numbers", "cubes", "gradients", "floats", "formatted-store", "surfaces",
         "queries", "border", "multisample", "mismatch", "independent", "conversions", " 0 failed"});
    auto recording = nlohmann::json::parse(read_text_file(shell / "own.json"));
    for (const auto& probe : recording["probes"]) {
        const std::string name = probe["name"];
        const bool refused = name == "surfaces/trap" || name == "surfaces/misaligned" || name.ends_with("2dms") ||
                             name.starts_with("mismatch/") || name.starts_with("independent/");
        CHECK_MESSAGE(probe["outcome"]["error"].get<std::string>().empty() != refused, name, ": ",
                      probe["outcome"]["error"].dump());
    }
    recording["probes"][0]["outcome"]["results"].get_ref<std::string&>()[0] = '1';
    shell.put("changed.json", recording.dump());
    CHECK(shell.run("texelink check --executor cpu --replay changed.json").status == 1);
    recording["version"] = 2;
    shell.put("changed.json", recording.dump());
    shell.fails(2, "texelink check --replay changed.json", {"version 2"});
}

TEST_CASE("a recording in format version 1 still replays") {
    const std::string file = source_path("cli/recording-v1.json");
    check_mentions(Shell().succeeds("texelink check --executor cpu --replay " + file), {"3 passed, 0 failed"});
}

TEST_CASE("check records the probes of a file, whatever outcomes that holds") {
    const Shell shell;
    const auto known = nlohmann::json::parse(read_text_file(source_path("cli/recording-v1.json")));
    auto asked = known;
    for (auto& probe : asked["probes"]) probe["outcome"] = {{"results", ""}, {"texels", ""}, {"error", "not run"}};
    shell.put("asked.json", asked.dump());
    check_mentions(shell.succeeds("texelink check --executor cpu --probes asked.json --record answers.json"),
                   {"recorded 3 probes"});
    const auto answers = nlohmann::json::parse(read_text_file(shell / "answers.json"))["probes"];
    REQUIRE(answers.size() == 3);
    for (std::size_t i = 0; i < answers.size(); ++i) {
        CHECK(answers[i]["outcome"]["results"] == known["probes"][i]["outcome"]["results"]);
        CHECK(answers[i]["outcome"]["texels"] == known["probes"][i]["outcome"]["texels"]);
    }
    shell.fails(2, "texelink check --probes asked.json", {"--record"});
}

TEST_CASE("the window follows a mode, a zoom, a pick, a resize and edits, and quits cleanly" *
          Unless{either(either(without_nvrtc(), without_program("Xvfb")),
                        either(without_program("xdotool"), without_program("xwd")))}) {
    const Shell shell;
    shell.succeeds("timeout 110 bash " + source_path("cli/drive_window.sh").string());
    // An X window dump ends with its pixels.
    const auto dump = [&](const std::string& name) {
        const std::vector<std::byte> bytes = read_file(shell / (name + ".xwd"));
        HostImage image({.format = VK_FORMAT_B8G8R8A8_UNORM, .extent = {800, 460}},
                        std::span(bytes).last(4UL * 800 * 460));
        for (std::size_t alpha = 3; alpha < image.bytes().size(); alpha += 4) image.bytes()[alpha] = std::byte{255};
        return image;
    };
    const std::string command = split(read_text_file(shell / "commands"), '\n').at(0);
    // The pointer was 10 pixels left of the middle, and 4 below it, with 4.83 pixels a texel.
    check_mentions(
        command, {"--size 800x460", "--set photo.u=wrap", "--show zoom=9.66", "--show pick_x=57", "--show pick_y=40"});
    shell.succeeds(command + " --executor cpu");
    CHECK(compare(dump("mended"), read_image(shell / "view.png"), 2.5 / 255).outliers == 0);
    CHECK(compare(dump("mended"), dump("resized"), 0.1).outliers > 100000);
    // The error covers the foot of the picture, and the rest is still there.
    const std::size_t covered = compare(dump("broken"), dump("resized")).outliers;
    CHECK((covered > 20000 && covered < 60000));
    CHECK(fs::file_size(shell / "texelink-001.bin") == 120 * 80 * 4);
    CHECK(!fs::exists(shell / "out.png"));
    check_mentions(split(read_text_file(shell / "commands"), '\n').at(1),
                   {"--show image=cat.png", "--show address=mirror/mirror", "--show region="});
    CHECK(compare(read_image(shell / "texelink-001.npy"), read_image(shell / "cat.png")).outliers == 0);
}

}  // namespace
}  // namespace texelink::test
