list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
find_package(CLI11 REQUIRED)
find_package(ImGui REQUIRED)
find_package(nlohmann_json REQUIRED)

# All of the program but its main(), so that the tests can call it.
add_library(texelink_program STATIC
    cli/bench/bench.cpp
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
    cli/files_commands.cpp
    cli/kernel_job.cpp
    cli/picture_commands.cpp
    cli/quantize.cpp
    cli/spec.cpp
    common/assets.cpp
    common/process.cpp
    common/quantizer.cpp
    common/text.cpp
    gallery/sample.cpp
    gallery/scene/scene.cpp
    viewer/ui.cpp
    viewer/viewer.cpp)
target_include_directories(texelink_program PUBLIC .)
# `check` alone looks under the public interface: at the driver, for sampler settings that the library does not offer.
set_source_files_properties(cli/check/native_texture.cpp cli/check/sweep_sharing.cpp
    PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/engine/src)
target_include_directories(texelink_program SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(texelink_program PUBLIC TEXELINK_VERSION="${PROJECT_VERSION}")
target_link_libraries(texelink_program
    PUBLIC texelink::io texelink::render fmt::fmt nlohmann_json::nlohmann_json
    PRIVATE imgui::imgui)
set_source_files_properties(cli/check/builtin_oracle.cpp PROPERTIES COMPILE_OPTIONS "-frounding-math;-O1")
texelink_add_kernels(texelink_program
    cli/bench/warp.cu
    cli/check/numbers.cu
    cli/check/sharing.cu
    cli/quantize.cu
    gallery/scene/lens.cu
    INCLUDE_DIRECTORIES .)
texelink_add_shaders(texelink_program
    cli/bench/warp.comp
    gallery/scene/irradiance.frag
    gallery/scene/prop.frag
    gallery/scene/prop.vert
    gallery/scene/sky.frag
    viewer/picture.frag
    viewer/ui.frag
    viewer/ui.vert)

add_executable(texelink cli/main.cpp)
target_link_libraries(texelink PRIVATE texelink_program CLI11::CLI11)
# Optimising the parser's templates takes long and gains nothing.
set_source_files_properties(cli/main.cpp PROPERTIES COMPILE_OPTIONS -O0)

# The program finds its assets beside its bin folder.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/texelink)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/assets ${PROJECT_BINARY_DIR}/share/texelink/assets SYMBOLIC)
