find_package(doctest REQUIRED)
include(docs/Examples.cmake)

# The work is in the libraries, so the tests are built for a quick build, and share one precompiled header.
add_compile_options(-O0)
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)

add_library(texelink_harness OBJECT
    double/arrays.cpp
    double/driver.cpp
    double/exports.cpp
    double/faults.cpp
    double/kernel_launch.cpp
    double/kernel_run.cpp
    double/pitched.cpp
    double/streams.cpp
    harness/main.cpp
    harness/rig.cpp)
target_include_directories(texelink_harness PUBLIC . ${PROJECT_SOURCE_DIR}/engine/src)
target_include_directories(texelink_harness SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(texelink_harness PUBLIC texelink_system texelink::render doctest::doctest hwy::hwy Threads::Threads)
precompile_headers(texelink_harness <doctest/doctest.h>)

# The tests of sharing and failure, which need nothing of the program or of image files.
set(library_tests
    cpu/machine_test.cpp
    cpu/program_test.cpp
    driver/contract_test.cpp
    driver/failure_test.cpp
    driver/streams_test.cpp
    interop/cuda_code_test.cpp
    interop/embedding_test.cpp
    interop/endurance_test.cpp
    interop/in_queue_device_test.cpp
    interop/order_test.cpp
    interop/wrap_test.cpp)
add_executable(texelink-library-tests EXCLUDE_FROM_ALL ${library_tests})
set_target_properties(texelink-library-tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# All the tests of the engine. Of the tools they link the probes and oracles alone.
add_executable(texelink-tests
    ${library_tests}
    base/format_test.cpp
    corpus/corpus.cpp
    corpus/imaging_test.cpp
    corpus/language_test.cpp
    corpus/parallel_test.cpp
    cpu/atomic_test.cpp
    cpu/checked_test.cpp
    cpu/generated_code_test.cpp
    cpu/global_check_test.cpp
    cpu/hardware_data_test.cpp
    cpu/hardware_hash_test.cpp
    cpu/instruction_test.cpp
    cpu/lane_count_test.cpp
    cpu/number_test.cpp
    cpu/random_kernel_test.cpp
    cpu/random_race_test.cpp
    cpu/shortcut_test.cpp
    cpu/texture_test.cpp
    cpu/video_test.cpp
    cpu/vulkan_sampler_test.cpp
    driver/kernel_cache_test.cpp
    driver/machine_test.cpp
    driver/releases_test.cpp
    driver/toolkit_test.cpp
    headers/typed_test.cpp
    inspect/capture_file_test.cpp
    interop/arguments_test.cpp
    interop/formats_test.cpp
    interop/formatted_store_test.cpp
    interop/handoff_test.cpp
    interop/in_queue_test.cpp
    interop/memory_test.cpp
    interop/monitor_test.cpp
    interop/small_resources_test.cpp
    interop/tensor_conversion_test.cpp
    interop/tensor_test.cpp
    io/conversion_test.cpp
    io/cube_test.cpp
    io/exr_test.cpp
    io/image_file_test.cpp
    io/output_files_test.cpp
    io/pictures_test.cpp
    io/screenshot_rules_test.cpp
    io/textures_test.cpp
    numeric/kernel_test.cpp
    numeric/narrow_test.cpp
    ptx/parser_test.cpp
    render/display_test.cpp
    render/draw_test.cpp
    render/renderer_test.cpp
    render/target_test.cpp
    render/texture_test.cpp
    scene/gltf_files_test.cpp
    scene/gltf_test.cpp
    scene/ray_caster.cpp
    scene/scene_data_test.cpp
    scene/shading_test.cpp
    scene/views_test.cpp)
target_link_libraries(texelink-tests PRIVATE texelink_conformance texelink::scene OpenEXR::OpenEXR ZLIB::ZLIB)

add_executable(texelink-tool-tests
    cli/bench_test.cpp
    cli/capture_test.cpp
    cli/cli_test.cpp
    cli/outputs_test.cpp
    cli/plumbing_test.cpp
    cli/run_test.cpp
    cli/scene_test.cpp
    screenshots/gallery_test.cpp
    screenshots/screenshot_test.cpp
    inspector/live_test.cpp
    inspector/shown_test.cpp
    inspector/viewer_test.cpp)
target_link_libraries(texelink-tool-tests PRIVATE texelink_cli imgui::imgui OpenEXR::OpenEXR ZLIB::ZLIB)

foreach(tests texelink-library-tests texelink-tests texelink-tool-tests)
    target_link_libraries(${tests} PRIVATE texelink_harness)
    target_precompile_headers(${tests} REUSE_FROM texelink_harness)
endforeach()
foreach(tests texelink-library-tests texelink-tests)
    texelink_add_kernels(${tests} kernels/images.cu kernels/programs.cu kernels/threads.cu)
    texelink_add_shaders(${tests} kernels/first_sample.frag kernels/paint.frag kernels/placed.vert)
endforeach()
foreach(tests texelink-tests texelink-tool-tests)
    add_dependencies(${tests} texelink)
    add_test(NAME ${tests} COMMAND ${tests})
endforeach()
add_dependencies(texelink-tests texelink-examples)
if(TARGET embed)
    target_sources(texelink-tests PRIVATE docs/embed_test.cpp)
    target_link_libraries(texelink-tests PRIVATE embed_engine)
    add_dependencies(texelink-tests embed)
endif()
add_manual_tests(texelink-tool-tests)
add_dependencies(texelink-tool-tests flare ripples)
compile_apart(-O2 numeric/narrow_test.cpp scene/ray_caster.cpp)
set_source_files_properties(harness/main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

texelink_add_kernels(texelink-tests kernels/builtins.cu kernels/glm.cu kernels/in_queue.cu kernels/rotate.cu)
texelink_add_kernels(texelink-tests kernels/captured.cu kernels/poses.cu kernels/tensors.cu)
texelink_add_kernels(texelink-tests kernels/narrow.cu ARCHITECTURES 89 100a)
texelink_add_kernels(texelink-tests kernels/chevrons.cu LINK_HOST_CODE)
texelink_add_shaders(texelink-tests kernels/narrow_decode.comp kernels/texel_coordinates.frag)
texelink_add_kernels(texelink-tests kernels/draws.cu)
texelink_add_shaders(texelink-tests render/shaders/band.vert render/shaders/cells.vert render/shaders/flat.frag
    render/shaders/slanted.frag render/shaders/sum.comp render/shaders/sum.frag)
texelink_add_shaders(texelink-tests render/shaders/band.vert DEFINE LAYERED SUFFIX _layered)
texelink_add_shaders(texelink-tests render/shaders/flat.frag DEFINE MANY SUFFIX _many)
foreach(shape 1 2 4)
    texelink_add_shaders(texelink-tests kernels/narrow_filter.comp DEFINE SHAPE=${shape} SUFFIX ${shape})
endforeach()
foreach(shape RANGE 6)
    texelink_add_shaders(texelink-tests kernels/look_up.comp DEFINE SHAPE=${shape} SUFFIX ${shape})
endforeach()

# scripts/fuzz builds these for itself. Here they are only kept compiling, and known to the linter.
file(GLOB fuzz_sources fuzz/entry.cpp fuzz/targets/*.cpp)
add_library(texelink-fuzz-sources OBJECT ${fuzz_sources})
target_include_directories(texelink-fuzz-sources PRIVATE . ${PROJECT_SOURCE_DIR}/engine/src)
target_link_libraries(texelink-fuzz-sources PRIVATE texelink::scene fmt::fmt nlohmann_json::nlohmann_json)
target_compile_options(texelink-fuzz-sources PRIVATE -O0)

get_property(tuned_ptx_files GLOBAL PROPERTY TEXELINK_PTX_FILES)
set(corpus corpus/imaging.cu corpus/language.cu corpus/libraries.cu corpus/parallel.cu)
texelink_add_kernels(texelink-tests ${corpus})
texelink_add_kernels(texelink-tests ${corpus} SUFFIX _debug OPTIONS -G)
# The host's side of these is plain loops over signed coordinates.
set_source_files_properties(corpus/imaging_test.cpp corpus/parallel_test.cpp PROPERTIES COMPILE_OPTIONS -Wno-sign-conversion)

# The corpus is not held to assembling with no spills.
get_property(ptx_files GLOBAL PROPERTY TEXELINK_PTX_FILES)
foreach(list ptx_files tuned_ptx_files)
    list(FILTER ${list} EXCLUDE REGEX texelink-library-tests)
    string(REPLACE "${PROJECT_BINARY_DIR}/" "" ${list} "${${list}}")
    list(JOIN ${list} "|" ${list})
endforeach()
set_source_files_properties(driver/kernel_cache_test.cpp PROPERTIES COMPILE_DEFINITIONS
    "TEXELINK_BUILT_NVRTC=\"${CUDA_nvrtc_LIBRARY}\"")
set_source_files_properties(driver/releases_test.cpp PROPERTIES COMPILE_DEFINITIONS "TEXELINK_PTX_FILES=\"${ptx_files}\"")
set_source_files_properties(driver/toolkit_test.cpp PROPERTIES COMPILE_DEFINITIONS
    "TEXELINK_PTX_FILES=\"${tuned_ptx_files}\";TEXELINK_CUDA_STUB=\"${CUDA_cuda_driver_LIBRARY}\"")

file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/share/texelink/tests SYMBOLIC)
