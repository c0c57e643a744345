// What `run` decides by itself: formats, blocks, and what a file stands for.

#include "cli/shell.hpp"
#include "cli/surface_format.hpp"
#include "io/fixtures.hpp"
#include "texelink/compiler.hpp"
#include "texelink/io/array_file.hpp"

namespace texelink::test {
namespace {

constexpr std::string_view kernels = R"(#include <texelink/surface.cuh>
using namespace texelink;
__global__ void typed(Surface2D<> out, float v) { out.store({v, v, v, 1}, threadIdx.x, 0); }
__global__ void fixed(Surface2D<float, Format::rg16_float> out, float v) { out.store({v, v, v, 1}, 0, 0); }
__global__ void labels(Surface2D<int> out, int v) { out.store({v, v, v, v}, 0, 0); }
__global__ void bytes(cudaSurfaceObject_t out, int v) { surf2Dwrite(make_uchar4(v, 2, 3, 4), out, 0, 0); }
__global__ void floats(cudaSurfaceObject_t out, float v) { surf2Dwrite(make_float4(v, v, v, 1), out, 0, 0); }
__global__ void depth(cudaSurfaceObject_t out, float v) { surf2Dwrite(v * v, out, 0, 0); }
__global__ void word(cudaSurfaceObject_t out, int v) { surf2Dwrite(v * v, out, 0, 0); }
__global__ void mark(cudaSurfaceObject_t* levels) { surf2Dwrite(5 + (int)threadIdx.x, levels[threadIdx.x], 0, 0); }
__global__ void count(int* out) { atomicAdd(out + blockIdx.x * blockDim.x + threadIdx.x, 1); }
__global__ void twice(const double* in, float2* out) { out[threadIdx.x] = {(float)in[threadIdx.x], 2 * (float)in[threadIdx.x]}; }
__global__ void invert(const uchar4* in, unsigned char* out) { out[threadIdx.x] = 255 - in[threadIdx.x].y; }
)";

const std::string& kernels_ptx() {
    static const std::string ptx = compile_cuda(kernels, "k.cu");
    return ptx;
}

CPU_TEST_UNLESS("a surface's default format suits the kernel, the file type and the inputs", without_nvrtc()) {
    struct Row {
        std::string kernel;
        std::string file;
        std::string input;
        std::string format;  ///< Empty where it is refused.
    };
    const std::vector<Row> rows{
        {"typed", "a.png", "", "rgba8_unorm"},           {"typed", "a.png", "r16_unorm", "rgba16_unorm"},
        {"typed", "a.png", "rgba8_srgb", "rgba8_srgb"},  {"typed", "a.png", "r16_float", "rgba32_float"},
        {"typed", "a.exr", "r8_unorm", "rgba32_float"},  {"typed", "a.npy", "", "rgba32_float"},
        {"typed", "a.bin", "r8_unorm", "rgba8_unorm"},   {"fixed", "a.png", "", "rg16_float"},
        {"labels", "a.npy", "", "rgba32_sint"},          {"labels", "a.png", "", ""},
        {"bytes", "a.png", "r32_float", "rgba8_unorm"},  {"bytes", "a.exr", "", "rgba8_unorm"},
        {"bytes", "a.ktx2", "rgba8_srgb", "rgba8_srgb"}, {"floats", "a.png", "", "rgba32_float"},
        {"depth", "a.npy", "r32_uint", "r32_float"},     {"word", "a.png", "", "rgba8_unorm"},
        {"word", "a.npy", "r32_sint", "r32_sint"},       {"word", "a.exr", "r32_float", ""},
    };
    const Module optimised = rig.context().load_module(kernels_ptx());
    const Module debug = rig.context().load_module(compile_cuda(kernels, "k.cu", {.flags = {"-G"}}));
    for (const Row& row : rows) {
        INFO(row.kernel, " to ", row.file, " from ", row.input);
        std::vector<VkFormat> inputs;
        if (!row.input.empty()) inputs.push_back(format_info(row.input).format);
        for (const Module* module : {&optimised, &debug}) {
            const ParameterInfo parameter = module->kernel(row.kernel).parameter(0);
            const auto chosen = [&] { return cli::default_surface_format(row.file, parameter, inputs); };
            if (row.format.empty()) check_error(ErrorCode::invalid_argument, {"needs a format"}, chosen);
            if (!row.format.empty()) CHECK(std::string(format_info(chosen()).name) == row.format);
        }
    }
}

TEST_CASE("run keeps floats, fills an array of surfaces, and covers one axis once" * Unless{without_nvrtc()}) {
    const Shell shell;
    shell.put("k.ptx", kernels_ptx());
    const std::string run = "texelink run k.ptx --kernel ";
    shell.succeeds(run + "typed --block 1 surf:a.exr,size=1x1 f32:50.5");
    CHECK(read_image(shell / "a.exr").get({}) == Texel{50.5, 50.5, 50.5, 1});
    check_mentions(shell.run(run + "bytes --block 1 surf:a.png,from=a.exr,format=rgba8_unorm i32:1").errors,
                   {"warning", "clamped"});
    CHECK(values_of<std::uint8_t>(read_image(shell / "a.png").bytes()) == std::vector<std::uint8_t>{1, 2, 3, 4});
    shell.succeeds(run + "mark --grid 1 --block 2 surf:a.bin,format=r32_sint,size=2x1,levels=2");
    CHECK(values_of<int>(read_file(shell / "a.bin")) == std::vector{5, 0, 6});
    shell.succeeds(run + "count --grid 2 out:a.bin,bytes=2048");
    CHECK(values_of<int>(read_file(shell / "a.bin")) == std::vector(512, 1));
}

TEST_CASE("the key layout gives the order of a .npy file's axes, on inputs and outputs" * Unless{without_nvrtc()}) {
    const Shell shell;
    shell.put("k.ptx", kernels_ptx());
    shell.put("planes.npy", npy_file("'<i4'", "(2, 1, 3)", packed({1, 2, 3, 40, 50, 60})));
    const auto holds = [&](const char* name, const std::vector<std::size_t>& shape, const std::vector<int>& values) {
        const HostArray array = decode_array(read_file(shell / name));
        return array.shape == shape && values_of<int>(array.bytes) == values;
    };
    shell.succeeds("texelink convert planes.npy,layout=chw texels.npy");
    CHECK(holds("texels.npy", {1, 3, 2}, {1, 40, 2, 50, 3, 60}));
    shell.succeeds("texelink convert texels.npy texels.npy batch.npy,shape=2d_array,layout=nchw");
    CHECK(holds("batch.npy", {2, 2, 1, 3}, {1, 2, 3, 40, 50, 60, 1, 2, 3, 40, 50, 60}));
    shell.succeeds("texelink diff planes.npy,layout=chw texels.npy");
    check_mentions(shell.succeeds("texelink info planes.npy,layout=nhw"), {"3x1 r32_sint 2d_array, 2 layers"});

    // The kernel adds 1 to the first texel's two channels.
    const std::string run = "texelink run k.ptx --grid 1 --block 2 --kernel count ";
    shell.succeeds(run + "out:counted.npy,from=planes.npy,layout=chw");
    CHECK(holds("counted.npy", {2, 1, 3}, {2, 2, 3, 41, 50, 60}));
    shell.fails(2, "texelink convert planes.npy,layout=whc a.npy", {"layout", "hwc, chw"});
    shell.fails(2, "texelink convert texels.npy a.ktx2,layout=chw", {"a.ktx2", ".npy"});
}

TEST_CASE("a buffer's .npy file is its elements, and an image file its texels" * Unless{without_nvrtc()}) {
    const Shell shell;
    shell.put("k.ptx", kernels_ptx());
    const std::string run = "texelink run k.ptx --grid 1 --block 2 --kernel ";
    shell.put("in.npy", npy_file("'<f8'", "(2,)", packed({1.5, -4.0})));
    shell.succeeds(run + "twice in:in.npy out:out.npy,bytes=16");
    const HostArray result = decode_array(read_file(shell / "out.npy"));
    CHECK((result.type == DataType::f32 && result.shape == std::vector<std::size_t>{2, 2}));
    CHECK(values_of<float>(result.bytes) == std::vector{1.5F, 3.0F, -4.0F, -8.0F});
    shell.fails(2, run + "twice in:out.npy out:b.bin,bytes=16", {"32-bit floats", "double const*"});

    shell.put("in.ppm", "P3 2 1 255\n1 2 3 4 5 6\n");
    shell.succeeds(run + "invert in:in.ppm out:out.png,size=2x1,format=r8_unorm");
    CHECK(values_of<std::uint8_t>(read_image(shell / "out.png").bytes()) == std::vector<std::uint8_t>{253, 250});
    shell.fails(2, run + "invert in:in.ppm out:out.png,bytes=2", {"is an image", ".bin"});
}

}  // namespace
}  // namespace texelink::test
