// How the command line is spelled, and what each failure's exit status is.

#include <CLI/CLI.hpp>
#include <cstdio>
#include <functional>
#include <map>

#include "cli/command.hpp"
#include "support/process.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace texelink::cli {
namespace {

int exit_status(ErrorCode code) {
    switch (code) {
    case ErrorCode::kernel_fault:
    case ErrorCode::timeout: return 3;
    case ErrorCode::device_missing:
    case ErrorCode::device_lost:
    case ErrorCode::out_of_memory: return 4;
    default: return 2;
    }
}

template <class Kind>
Kind parse_choice(const std::string& text, std::initializer_list<Kind> kinds, std::string_view what) {
    Keys names;
    for (const Kind kind : kinds) names.emplace_back(to_string(kind));
    return kinds.begin()[index_of(text, names, what)];
}

class Program {
public:
    Program() : app_("Shares images between Vulkan and CUDA kernels, on an NVIDIA GPU or on the CPU.", "texelink") {
        app_.footer(
            "Exit status: 0 success; 1 a comparison or check failed; 2 bad usage, file or kernel source;\n3 kernel "
            "fault or time-out; 4 device missing or lost.");
        add_common_options(app_);
        add_picture_commands();
        add_replay_command();
        add_file_commands();
        add_machine_commands();
        app_.require_subcommand(0, 1);
    }

    int main(int argc, char** argv) {
        try {
            app_.parse(argc, argv);
        } catch (const CLI::ParseError& error) {
            if (error.get_exit_code() == 0) return app_.exit(error);
            usage_error("{}; see texelink {}--help", error.what(),
                        app_.get_subcommands().empty() ? "" : app_.get_subcommands()[0]->get_name() + " ");
        }
        ContextOptions& options = common_.context;
        options.executor =
            parse_choice(executor_, {ExecutorKind::automatic, ExecutorKind::cuda, ExecutorKind::cpu}, "executor");
        options.transport = parse_transport(transport_);
        options.wait = parse_choice(wait_, {WaitMode::automatic, WaitMode::stream, WaitMode::host}, "wait mode");
        options.timeout = std::chrono::duration<double>(timeout_);
        if (common_.json) options.kernel_output = [](std::string_view text) { fmt::print(stderr, "{}", text); };
        if (!app_.get_subcommands().empty()) {
            const std::string name = app_.get_subcommands()[0]->get_name();
            // The others print as they go, or show their own progress.
            const bool silent =
                std::ranges::count(Keys{"convert", "diff", "info", "quantize", "render", "replay"}, name) > 0;
            const std::optional progress = silent ? std::optional<Progress>(name) : std::nullopt;
            return actions_.at(app_.get_subcommands()[0])();
        }
        if (has_display()) return view(common_, kernel_, look_);
        const int status = render(common_, kernel_, look_);
        fmt::print(stderr, "texelink: there is no display, so the scene went to {}\n", escape_controls(look_.output));
        return status;
    }

private:
    CLI::App& command(const std::string& name, const std::string& help, std::function<int()> action) {
        CLI::App* added = app_.add_subcommand(name, help);
        add_common_options(*added);
        actions_[added] = std::move(action);
        return *added;
    }

    void add_common_options(CLI::App& app) {
        const auto common = [](CLI::Option* option) { option->group("Common options"); };
        common(app.add_option("--executor", executor_, "auto, cuda or cpu"));
        common(app.add_option("--transport", transport_, "auto, shared, buffer or host"));
        common(app.add_option("--wait", wait_, "auto, stream or host: who waits for the other side"));
        common(app.add_flag("--in-queue", common_.context.in_queue,
                            "Also try kernels inside Vulkan's queue, in info, check and bench"));
        common(app.add_option("--timeout", timeout_, "Seconds that a launch or a wait may take (60)"));
        common(app.add_option("--threads", common_.context.cpu_threads, "Threads of the cpu executor (one a core)"));
        common(app.add_option("--vulkan-device", common_.context.vulkan_device,
                              "Part of the name of the Vulkan device to use"));
        common(app.add_option("--cuda-device", common_.context.cuda_device, "The GPU to use, by CUDA's ordinal"));
        common(app.add_flag("--checked", common_.context.checked,
                            "Run on cpu, and report races and stale reads that a GPU would not forgive"));
        common(app.add_flag("--validate", common_.context.validation, "Run under Vulkan's validation layer"));
        common(app.add_flag("--json", common_.json, "Report as JSON"));
        common(app.set_version_flag("--version", "texelink " TEXELINK_VERSION));
    }

    /// An option that may be repeated, with one value each time.
    static void add_list(CLI::App& app, const std::string& name, std::vector<std::string>& values,
                         const std::string& help) {
        app.add_option(name, values, help)->allow_extra_args(false);
    }

    void add_kernel_options(CLI::App& app) {
        app.add_option("--kernel", kernel_.kernel,
                       "Its name in the source, if there are several; 'blur<3>' instantiates a template");
        app.add_option("--grid", kernel_.grid, "X[,Y[,Z]] in blocks (cover the first surf:)");
        app.add_option("--block", kernel_.block, "X[,Y[,Z]] (16,16; 256 for a grid of one number)");
        app.add_option("--shared", kernel_.shared_bytes, "Bytes of dynamic shared memory");
        add_list(app, "--symbol", kernel_.symbols,
                 "NAME=ARG sets a module's variable or texture reference; NAME+OFFSET=ARG, a part of it");
        add_compiler_options(app);
    }

    void add_compiler_options(CLI::App& app) {
        app.add_option("--arch", kernel_.target, "The target for a .cu file, such as sm_89 (sm_75)");
        app.add_flag("-G", kernel_.debug, "Compile a .cu file with no optimisation");
        app.add_flag("--fast-math", kernel_.fast_math, "Compile a .cu file with --use_fast_math");
        add_list(app, "-I", kernel_.include_dirs, "A folder to search for headers");
        add_list(app, "-D", kernel_.defines, "NAME[=VALUE]");
    }

    static void add_capture_options(CLI::App& app, CaptureCommand& capture) {
        app.add_option("--step", capture.step, "One step of a capture, by the number that `info` gives");
        add_list(app, "--source", capture.sources, "A .cu or .ptx file whose kernels replace a capture's");
    }

    void add_replay_command() {
        CLI::App& replayer = command("replay", "Run a capture again, and say where the results differ",
                                     [this] { return replay_capture(common_, kernel_, replay_); });
        replayer.add_option("CAPTURE", kernel_.file)->required();
        replayer.add_option("--explain", replay_.explain,
                            "X,Y[,SLICE]: the fetches and stores of the thread that wrote that texel");
        replayer.add_option("--image", replay_.image, "The image for --explain (the last one written)");
        replayer.add_option("--tolerance", replay_.tolerance,
                            "The difference allowed in a channel's value or a buffer's float (0)");
        add_capture_options(replayer, replay_.capture);
        add_compiler_options(replayer);
        replayer.footer(
            "TEXELINK_CAPTURE=FILE makes a program write a capture. It is replayed on cpu, unless\n"
            "--executor cuda is given.");
    }

    void add_look_options(CLI::App& app) {
        app.add_option("--size", look_.size, "WxH (1280x720)");
        add_list(app, "--set", look_.settings, "NAME=VALUE; `list SAMPLE` gives the names");
        add_list(app, "--show", look_.look, "NAME=VALUE for the inspector, such as image=bloom, level=2 or zoom=40");
        add_list(app, "--open", look_.files, "An image file to list beside the subject's images");
        app.add_option("--time", look_.seconds, "Where the animation starts, in seconds (0)")
            ->each([this](const std::string&) { look_.scene.plays = true; });
        app.add_option("--ui-scale", look_.scale, "The size of the interface (the display's own)")
            ->check(CLI::Range(0.5, 4.0));
        add_capture_options(app, look_.capture);
    }

    void add_scene_options(CLI::App& app) {
        const auto scene = [](CLI::Option* option) { option->group("For a .gltf or .glb file"); };
        scene(app.add_option("--eye", look_.scene.eye, "X,Y,Z (the file's first camera, or one that frames it all)"));
        scene(app.add_option("--target", look_.scene.target, "X,Y,Z (the middle of the scene)"));
        scene(app.add_option("--fov", look_.scene.fov, "The vertical field of view, in degrees"));
        scene(app.add_option("--aov", look_.scene.aov, "color, depth, normal, ids or motion (color)"));
        scene(app.add_option("--environment", look_.scene.environment, "A panorama or a cube to light it with"));
        scene(app.add_flag("--allow-outside", look_.scene.allow_outside, "Let it name files outside its own folder"));
    }

    void add_picture_commands() {
        CLI::App& viewer = command("view", "Show a sample, a scene, images or a kernel's result in a window",
                                   [this] { return view(common_, kernel_, look_); });
        viewer.add_option("SUBJECT", kernel_.file,
                          "A sample, a glTF scene, a capture, an image, or a .cu, .cuh or .ptx file");
        viewer.add_option("MORE", kernel_.arguments, "More images, or the kernel's arguments");
        add_look_options(viewer);
        add_scene_options(viewer);
        add_kernel_options(viewer);

        command("list", "List the samples, or a sample's parameters", [this] {
            return list(common_, first_);
        }).add_option("SAMPLE", first_);

        CLI::App& shot = command("render", "Write the picture of a sample or a scene, with no display",
                                 [this] { return render(common_, kernel_, look_); });
        shot.add_option("SUBJECT", kernel_.file,
                        "A sample, a glTF scene, a capture, an image, or a .cu, .cuh or .ptx file")
            ->required();
        shot.add_option("MORE", kernel_.arguments, "More images, or the kernel's arguments");
        shot.add_option("-o,--output", look_.output,
                        "A .png, .exr, .ktx2, .npy or .bin file, with any keys, as in out.png,format=rgba8_srgb")
            ->required();
        shot.add_option("--frames", look_.frames, "Frames to run, at 60 a second; the last is kept")
            ->check(CLI::Range(1, 1000000));
        shot.add_flag("--ui", look_.ui, "Include the panels");
        add_look_options(shot);
        add_scene_options(shot);
        add_kernel_options(shot);

        CLI::App& job = command("run", "Run a .cu, .cuh or .ptx kernel on images and buffers",
                                [this] { return run(common_, kernel_, run_); });
        job.add_option("KERNEL", kernel_.file)->required();
        job.add_option("ARG", kernel_.arguments, "One for each parameter, in order");
        job.add_option("--repeat", run_.repeat, "Launch this many times, for timing")->check(CLI::Range(1, 1000000000));
        job.add_option("--explain", run_.explain,
                       "X,Y[,SLICE]: the fetches and stores of the thread that wrote that texel of the first surf:");
        add_kernel_options(job);
        job.footer(
            "Arguments:\n"
            "  tex:IMAGE[,key=value]...          address filter mip coords border bias min_lod max_lod seamless read\n"
            "  surf:IMAGE[,from=FILE][,level=N]  written afterwards\n"
            "  sampler:key=value,...             for independent-mode PTX\n"
            "  in:FILE   out:FILE,bytes=N   out:FILE,from=FILE   bytes:FILE\n"
            "                                    a .npy file is its elements, and an image file its texels\n"
            "  i32:7   u64:0xff   f32:1/0/0.5    also i8 u8 i16 u16 u32 i64 f64\n"
            "An IMAGE is FILE[,key=value]..., with the keys format, shape, size, layers, levels, layout, alpha "
            "and exr_layer.\n\n"
            "  texelink run blur.cu tex:photo.png,address=mirror surf:out.png,size=600x400 f32:2.5");
    }

    void add_file_commands() {
        CLI::App& converter = command("convert", "Change an image's file type, format or shape",
                                      [this] { return convert(common_, names_); });
        converter.add_option("IMAGE", names_, "The input, or several to stack, and then the output")->required();
        converter.footer(
            "An IMAGE is FILE[,key=value]..., with the keys format, shape, size, layers and levels, and on an input\n"
            "alpha and exr_layer. The output takes from the input the keys that it lacks. A .npy file also takes\n"
            "layout=hwc, chw or nhw, for the order of its axes.\n"
            "Reads PNG, JPEG, OpenEXR, Radiance HDR, PNM, PFM, .npy, KTX2, DDS and raw.\n"
            "Writes .png, .exr, .ktx2, .npy, .bin and .raw.\n\n"
            "  texelink convert albedo.dds albedo.png,levels=1\n"
            "  texelink convert sky.hdr sky.ktx2,shape=cube,levels=all      a panorama, cross or strip\n"
            "  texelink convert px.png nx.png py.png ny.png pz.png nz.png sky.ktx2,shape=cube");

        CLI::App& narrower = command("quantize", "Convert an image to a narrow float format, and report the error",
                                     [this] { return quantize(common_, quantize_); });
        QuantizerChoice& choice = quantize_.choice;
        narrower.add_option("IMAGE", quantize_.input)->required();
        narrower.add_option("--to", choice.format, "ue5m3, e4m3, e5m2, ue8m0, e2m3, e3m2, e2m1, f16 or bf16")
            ->required();
        narrower.add_option("--round", choice.rounding, "rn, rz, rm, rp or rs (rn; rz for ue8m0)");
        narrower.add_flag("--satfinite", choice.satfinite,
                          "Clamp to the largest finite value, as signed formats under 16 bits always do");
        narrower.add_flag("--relu", choice.relu, "Negative values become 0");
        narrower.add_option("--scale", choice.scale, "Divide by 2^EXPONENT first, and multiply back afterwards")
            ->type_name("EXPONENT");
        narrower.add_option("--block", choice.block, "mx, mx-up or nvfp4, over channel values in memory order");
        narrower.add_option("--seed", choice.seed, "For --round rs (0)");
        narrower.add_option("-o,--output", quantize_.output, "The decoded image");
        narrower.add_option("--codes", quantize_.codes, "A byte a channel value; two for f16 and bf16");
        narrower.add_option("--scales", quantize_.scales, "A byte a block: ue8m0, or e4m3 for nvfp4");

        CLI::App& comparer = command("diff", "Compare two images",
                                     [this] { return diff(common_, first_, second_, tolerance_, output_); });
        comparer.add_option("FIRST", first_)->required();
        comparer.add_option("SECOND", second_)->required();
        comparer.add_option("--tolerance", tolerance_,
                            "The difference allowed in a channel's value, where 1 is white (0)");
        comparer.add_option("-o,--output", output_, "Draw the difference");

        command("info", "Describe the devices, executor and transport, or an image or capture", [this] {
            return info(common_, first_);
        }).add_option("FILE", first_);
    }

    void add_machine_commands() {
        CLI::App& checker = command("check", "Test this machine's shapes, formats and operations by value",
                                    [this] { return check(common_, check_); });
        checker.add_option("PART", check_.parts,
                           "sharing, textures, surfaces, queries, conversions, builtins or formats (all)");
        checker.add_option("--record", check_.record,
                           "Also save the raw results of the probes for undocumented behaviour");
        checker.add_option("--replay", check_.replay, "Instead, compare a recording with this executor");
        checker.add_option("--probes", check_.probes, "With --record: run this file's probes, and nothing else")
            ->needs("--record")
            ->excludes("--replay", "PART");
        checker.add_option("--probe", check_.probe)->group("");

        CLI::App& timer =
            command("bench", "Time each benchmark beside its baseline", [this] { return bench(common_, bench_); });
        timer.add_option("NAME", bench_.names, "Such as warp, shaders, round-trip or viewer (all)");
        timer.add_option("--rounds", bench_.rounds, "Timings of each side (21)")->check(CLI::Range(1, 100000));
        timer.add_option("--shrink", bench_.shrink, "Divide each side of the images by this, for a trial run")
            ->check(CLI::IsMember({1, 2, 4}));
    }

    CLI::App app_;
    std::map<const CLI::App*, std::function<int()>> actions_;
    Common common_;
    std::string executor_ = "auto";
    std::string transport_ = "auto";
    std::string wait_ = "auto";
    double timeout_ = 60;
    KernelCommand kernel_;
    RenderCommand look_;
    RunCommand run_;
    ReplayCommand replay_;
    CheckCommand check_;
    QuantizeCommand quantize_;
    std::string first_;
    std::string second_;
    std::string output_;
    std::vector<std::string> names_;
    BenchCommand bench_;
    double tolerance_ = 0;
};

int report_failure(const char* message, int status) {
    static_cast<void>(std::fprintf(stderr, "texelink: %s\n", escape_controls(message).c_str()));
    return status;
}

}  // namespace
}  // namespace texelink::cli

int main(int argc, char** argv) {
    using namespace texelink::cli;
    try {
        const int status = Program().main(argc, argv);
        const bool written = std::fflush(stdout) == 0 && std::ferror(stdout) == 0;
        return written ? status : report_failure("cannot write the standard output", 2);
    } catch (const texelink::Error& error) {
        return report_failure(error.what(), exit_status(error.code()));
    } catch (const std::bad_alloc&) {
        return report_failure("out of memory", 4);
    } catch (const std::exception& error) {
        return report_failure(error.what(), 2);
    }
}
