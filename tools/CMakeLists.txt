# What the tools need of the operating system and of text. The tests under the sanitizers need no more than this.
add_library(texelink_system STATIC support/process.cpp support/scoped_variable.cpp support/text.cpp)
target_include_directories(texelink_system PUBLIC .)
target_link_libraries(texelink_system PUBLIC texelink::core fmt::fmt PRIVATE ${CMAKE_DL_LIBS})

add_library(texelink_support STATIC
    support/assets.cpp
    support/bare_cuda.cpp
    support/nvcc.cpp
    support/progress.cpp
    support/quantizer.cpp
    support/spec.cpp)
target_link_libraries(texelink_support PUBLIC texelink_system texelink::io PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(texelink_support SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
precompile_headers(texelink_support <nlohmann/json.hpp>)
set_source_files_properties(support/nvcc.cpp PROPERTIES COMPILE_DEFINITIONS
    "TEXELINK_NVCC=\"${CUDAToolkit_NVCC_EXECUTABLE}\";TEXELINK_HOST_COMPILER=\"${CMAKE_CXX_COMPILER}\"")

add_library(texelink_exr_threads STATIC support/exr_threads.cpp)
target_include_directories(texelink_exr_threads PRIVATE .)
target_link_libraries(texelink_exr_threads PRIVATE OpenEXR::OpenEXR)

# One part of the program, texelink_NAME, from the sources that follow.
function(add_tool name)
    add_library(texelink_${name} STATIC ${ARGN})
    target_link_libraries(texelink_${name} PUBLIC texelink_support nlohmann_json::nlohmann_json)
    target_precompile_headers(texelink_${name} REUSE_FROM texelink_support)
endfunction()

add_tool(stage
    stage/kernel_file.cpp
    stage/runner.cpp
    stage/sample.cpp
    stage/scene_step.cpp
    stage/stage.cpp)
target_link_libraries(texelink_stage PUBLIC texelink_inspector texelink::scene)

add_tool(replay
    replay/capture_source.cpp
    replay/comparison.cpp
    replay/controls.cpp
    replay/rerun.cpp
    replay/timeline.cpp)
target_link_libraries(texelink_replay PUBLIC texelink_stage)

add_tool(conformance
    conformance/builtin_oracle.cpp
    conformance/footprints.cpp
    conformance/format_oracle.cpp
    conformance/narrow_oracle.cpp
    conformance/native_texture.cpp
    conformance/oracle.cpp
    conformance/probe.cpp
    conformance/questions.cpp
    conformance/recording.cpp
    conformance/sweep_formats.cpp
    conformance/sweep_numbers.cpp
    conformance/sweep_sharing.cpp
    conformance/sweep_surfaces.cpp
    conformance/sweep_textures.cpp)
compile_apart("-frounding-math;-O1" conformance/builtin_oracle.cpp)
target_link_libraries(texelink_conformance PRIVATE texelink::render)
texelink_add_kernels(texelink_conformance conformance/formats.cu conformance/numbers.cu conformance/sharing.cu)
texelink_add_shaders(texelink_conformance conformance/read_blocks.comp)

add_tool(bench
    bench/bare_vulkan.cpp
    bench/by_hand.cpp
    bench/cameras_by_hand.cpp
    bench/checked.cpp
    bench/host.cpp
    bench/in_queue.cpp
    bench/interop.cpp
    bench/jobs.cpp
    bench/race.cpp
    bench/scaling.cpp
    bench/scenes.cpp
    bench/startup.cpp)
target_link_libraries(texelink_bench PUBLIC texelink::inspector texelink::scene)
texelink_add_shaders(texelink_bench bench/shaders/cameras.frag bench/shaders/cameras.vert)
texelink_add_kernels(texelink_bench bench/jobs.cu)
texelink_add_kernels(texelink_bench bench/scaling.cu)
texelink_add_kernels(texelink_bench bench/overhead.cu ARCHITECTURES 89)
foreach(job blur cube flip gather grade histogram mandelbrot march match median noise nothing readme tone_map trilinear
            warp warp_and_sums warp_floats)
    texelink_add_shaders(texelink_bench bench/shaders/${job}.comp)
endforeach()

# All of the command line but its main(), so that the tests can call it.
add_tool(cli
    cli/bench.cpp
    cli/buffer_file.cpp
    cli/capture_commands.cpp
    cli/check.cpp
    cli/check_table.cpp
    cli/diff.cpp
    cli/files_commands.cpp
    cli/kernel_command.cpp
    cli/kernel_job.cpp
    cli/kernel_reach.cpp
    cli/kernel_sample.cpp
    cli/outputs.cpp
    cli/picture_commands.cpp
    cli/quantize.cpp
    cli/replay.cpp
    cli/run.cpp
    cli/scene_sample.cpp
    cli/surface_format.cpp
    cli/viewer_times.cpp)
target_link_libraries(texelink_cli PUBLIC texelink_bench texelink_conformance texelink_gallery texelink_inspector)
target_link_libraries(texelink_cli PUBLIC texelink_replay)
target_link_libraries(texelink_cli PRIVATE texelink_exr_threads)
texelink_add_kernels(texelink_cli cli/quantize.cu)
set_source_files_properties(cli/check.cpp cli/files_commands.cpp cli/main.cpp PROPERTIES COMPILE_DEFINITIONS
    "TEXELINK_VERSION=\"${PROJECT_VERSION}\"")

add_executable(texelink cli/main.cpp)
target_link_libraries(texelink PRIVATE texelink_cli CLI11::CLI11)
# Optimising the parser's templates takes long and gains nothing.
compile_apart(-O0 cli/main.cpp)

# The program finds its assets, and the sources of the gallery's kernels, beside its bin folder.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/texelink)
foreach(folder assets samples tools)
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/texelink/${folder} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/cuda ${PROJECT_BINARY_DIR}/include SYMBOLIC)
