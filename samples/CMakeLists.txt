
find_package(CLI11 REQUIRED)
find_package(ImGui REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(texelink_system STATIC common/process.cpp common/text.cpp)
target_include_directories(texelink_system PUBLIC .)
target_link_libraries(texelink_system PUBLIC texelink::core fmt::fmt)

# All of the program but its main(), so that the tests can call it.
add_library(texelink_program STATIC
    cli/bench/bench.cpp
    cli/bench/by_hand.cpp
    cli/bench/host.cpp
    cli/bench/interop.cpp
    cli/bench/jobs.cpp
    cli/bench/race.cpp
    cli/bench/viewer_times.cpp
    cli/buffer_file.cpp
    cli/check/builtin_oracle.cpp
    cli/check/check.cpp
    cli/check/narrow_oracle.cpp
    cli/check/native_texture.cpp
    cli/check/oracle.cpp
    cli/check/probe.cpp
    cli/check/questions.cpp
    cli/check/recording.cpp
    cli/check/sweep_numbers.cpp
    cli/check/sweep_sharing.cpp
    cli/check/sweep_surfaces.cpp
    cli/check/sweep_textures.cpp
    cli/diff.cpp
    cli/files_commands.cpp
    cli/kernel_job.cpp
    cli/kernel_sample.cpp
    cli/outputs.cpp
    cli/picture_commands.cpp
    cli/quantize.cpp
    cli/run.cpp
    cli/surface_format.cpp
    common/assets.cpp
    common/nvcc.cpp
    common/progress.cpp
    common/quantizer.cpp
    common/spec.cpp
    gallery/narrow-formats/figures.cpp
    gallery/sample.cpp
    gallery/settings.cpp
    gallery/stage.cpp
    gallery/yard/yard.cpp
    viewer/canvas.cpp
    viewer/explain_panel.cpp
    viewer/inspector.cpp
    viewer/look.cpp
    viewer/readouts.cpp
    viewer/runner.cpp
    viewer/screen.cpp
    viewer/sheet.cpp
    viewer/shortcuts.cpp
    viewer/sidebar.cpp
    viewer/state.cpp
    viewer/ui.cpp
    viewer/viewer.cpp
    viewer/widgets.cpp
    viewer/worker.cpp)
foreach(sample address-modes cube-probes gather layers lod motion narrow-formats scene surface-bounds volume)
    target_sources(texelink_program PRIVATE gallery/${sample}/${sample}.cpp)
    texelink_add_kernels(texelink_program gallery/${sample}/${sample}.cu)
endforeach()
# These alone look under the public interface, for baselines and sampler settings that the library does not offer.
set_source_files_properties(cli/bench/by_hand.cpp cli/check/native_texture.cpp cli/check/sweep_sharing.cpp
    PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/engine/src)
target_include_directories(texelink_program SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
set_source_files_properties(cli/check/check.cpp cli/files_commands.cpp cli/main.cpp PROPERTIES COMPILE_DEFINITIONS
    "TEXELINK_VERSION=\"${PROJECT_VERSION}\"")
set_source_files_properties(common/nvcc.cpp PROPERTIES COMPILE_DEFINITIONS
    "TEXELINK_NVCC=\"${CUDAToolkit_NVCC_EXECUTABLE}\";TEXELINK_HOST_COMPILER=\"${CMAKE_CXX_COMPILER}\"")
target_link_libraries(texelink_program
    PUBLIC texelink_system texelink::io texelink::render nlohmann_json::nlohmann_json
    PRIVATE glfw imgui::imgui)
precompile_headers(texelink_program <nlohmann/json.hpp>)
compile_apart("-frounding-math;-O1" cli/check/builtin_oracle.cpp)
texelink_add_kernels(texelink_program
    cli/bench/jobs.cu
    cli/check/numbers.cu
    cli/check/sharing.cu
    cli/quantize.cu)
texelink_add_kernels(texelink_program cli/bench/overhead.cu ARCHITECTURES 89)
foreach(job blur cube gather mandelbrot march match nothing tone_map trilinear warp warp_floats)
    texelink_add_shaders(texelink_program cli/bench/shaders/${job}.comp)
endforeach()
texelink_add_shaders(texelink_program
    gallery/address-modes/address-modes.frag
    gallery/cube-probes/cube-probes.frag
    gallery/scene/irradiance.frag
    gallery/scene/prop.frag
    gallery/scene/prop.vert
    gallery/scene/sky.frag
    gallery/yard/yard.frag
    gallery/yard/yard.vert
    gallery/yard/yard_sky.frag
    viewer/canvas.frag
    viewer/ui.frag
    viewer/ui.vert)

add_executable(texelink cli/main.cpp)
target_link_libraries(texelink PRIVATE texelink_program CLI11::CLI11)
# Optimising the parser's templates takes long and gains nothing.
compile_apart(-O0 cli/main.cpp)

# The program finds its assets, and the sources of the gallery's kernels, beside its bin folder.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/texelink)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/assets ${PROJECT_BINARY_DIR}/share/texelink/assets SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/share/texelink/samples SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/cuda ${PROJECT_BINARY_DIR}/include SYMBOLIC)

add_subdirectory(embed)
