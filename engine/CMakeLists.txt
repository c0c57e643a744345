# One of the libraries, texelink::PART, from the sources that follow.
function(add_part part)
    add_library(texelink_${part} ${ARGN})
    add_library(texelink::${part} ALIAS texelink_${part})
    set_target_properties(texelink_${part} PROPERTIES EXPORT_NAME ${part} VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION})
    target_include_directories(texelink_${part} PRIVATE src)
    if(NOT PROJECT_IS_TOP_LEVEL AND NOT TEXELINK_INSTALL)
        set_target_properties(texelink_${part} PROPERTIES EXCLUDE_FROM_ALL TRUE)
    endif()
    # With no optimisation, kernels would run tens of times slower, and g++ cannot compile all of Highway.
    target_compile_options(texelink_${part} PRIVATE $<$<CONFIG:,Debug>:-O1>)
endfunction()

# An installation that carries its libraries links those files, and not whatever packages an application has.
function(link_privately part)
    if(TEXELINK_TOOL_PREFIX)
        list(TRANSFORM ARGN REPLACE "(.+)" "$<BUILD_INTERFACE:\\1>")
    endif()
    target_link_libraries(texelink_${part} PRIVATE ${ARGN})
endfunction()

add_part(core
    src/base/blocks.cpp
    src/base/bptc.cpp
    src/base/built_with.cpp
    src/base/cpu_quota.cpp
    src/base/disk_cache.cpp
    src/base/engine_format.cpp
    src/base/error.cpp
    src/base/format.cpp
    src/base/format_names.cpp
    src/base/growing_file.cpp
    src/base/host_image.cpp
    src/base/image_desc.cpp
    src/base/interrupt_check.cpp
    src/base/mapped_file.cpp
    src/base/minifloat.cpp
    src/base/narrow_names.cpp
    src/base/nvidia_setup.cpp
    src/base/platform.cpp
    src/base/profiler.cpp
    src/base/sampler_rules.cpp
    src/base/staged_file.cpp
    src/base/tensor_desc.cpp
    src/cpu/checks/block_races.cpp
    src/cpu/checks/checker.cpp
    src/cpu/checks/garbage.cpp
    src/cpu/checks/global_check.cpp
    src/cpu/checks/reach.cpp
    src/cpu/checks/shared_races.cpp
    src/cpu/checks/target_limits.cpp
    src/cpu/checks/trial.cpp
    src/cpu/checks/watched_memory.cpp
    src/cpu/executor.cpp
    src/cpu/jit/arithmetic.cpp
    src/cpu/jit/blend.cpp
    src/cpu/jit/footprint.cpp
    src/cpu/jit/graph.cpp
    src/cpu/jit/loops.cpp
    src/cpu/jit/memory.cpp
    src/cpu/jit/plan.cpp
    src/cpu/jit/route.cpp
    src/cpu/jit/router.cpp
    src/cpu/jit/runner.cpp
    src/cpu/jit/site.cpp
    src/cpu/jit/stretch.cpp
    src/cpu/jit/translation.cpp
    src/cpu/jit/wide.cpp
    src/cpu/lower/bitwise.cpp
    src/cpu/lower/builder.cpp
    src/cpu/lower/call_graph.cpp
    src/cpu/lower/calls.cpp
    src/cpu/lower/compare.cpp
    src/cpu/lower/control.cpp
    src/cpu/lower/convert.cpp
    src/cpu/lower/decoder.cpp
    src/cpu/lower/float.cpp
    src/cpu/lower/half.cpp
    src/cpu/lower/handlers.cpp
    src/cpu/lower/image.cpp
    src/cpu/lower/integer.cpp
    src/cpu/lower/liveness.cpp
    src/cpu/lower/memory.cpp
    src/cpu/lower/narrow.cpp
    src/cpu/lower/packed.cpp
    src/cpu/lower/special_registers.cpp
    src/cpu/lower/video.cpp
    src/cpu/lower/warp.cpp
    src/cpu/run/atomics.cpp
    src/cpu/run/barriers.cpp
    src/cpu/run/bindings.cpp
    src/cpu/run/block.cpp
    src/cpu/run/cost.cpp
    src/cpu/run/lane_count.cpp
    src/cpu/run/loaded_module.cpp
    src/cpu/run/machine.cpp
    src/cpu/run/printing.cpp
    src/cpu/run/scheduler.cpp
    src/cpu/run/services.cpp
    src/cpu/run/stream.cpp
    src/cpu/run/warp.cpp
    src/cpu/simd/arithmetic.cpp
    src/cpu/simd/memory.cpp
    src/cpu/simd/narrow.cpp
    src/cpu/simd/ops.cpp
    src/cpu/simd/texture.cpp
    src/cpu/simd/wide.cpp
    src/cpu/texture/image_ops.cpp
    src/cpu/texture/image_queries.cpp
    src/cpu/texture/texture_rules.cpp
    src/driver/api.cpp
    src/driver/compiler.cpp
    src/driver/connection.cpp
    src/driver/executor.cpp
    src/driver/includes.cpp
    src/driver/kernel_cache.cpp
    src/driver/pitched.cpp
    src/driver/releases.cpp
    src/driver/resources.cpp
    src/inspect/aliases.cpp
    src/inspect/capture.cpp
    src/inspect/census.cpp
    src/inspect/contents.cpp
    src/inspect/device_replay.cpp
    src/inspect/explain.cpp
    src/inspect/explain_text.cpp
    src/inspect/file/blocks.cpp
    src/inspect/file/capture_file.cpp
    src/inspect/file/pass_record.cpp
    src/inspect/file/pass_rules.cpp
    src/inspect/file/writer.cpp
    src/inspect/handle_tables.cpp
    src/inspect/kernel_swap.cpp
    src/inspect/monitor.cpp
    src/inspect/record/capture_passes.cpp
    src/inspect/record/describe_launch.cpp
    src/inspect/record/describe_resource.cpp
    src/inspect/record/recorder.cpp
    src/inspect/record/sink.cpp
    src/inspect/replay.cpp
    src/inspect/replayer.cpp
    src/inspect/tracing.cpp
    src/interop/arguments.cpp
    src/interop/bridge.cpp
    src/interop/buffer.cpp
    src/interop/caches.cpp
    src/interop/compute_pass.cpp
    src/interop/context.cpp
    src/interop/core.cpp
    src/interop/cuda_memory.cpp
    src/interop/devices.cpp
    src/interop/handoff.cpp
    src/interop/host_step.cpp
    src/interop/image.cpp
    src/interop/in_queue/foreign.cpp
    src/interop/in_queue/kernels.cpp
    src/interop/in_queue/layouts.cpp
    src/interop/in_queue/pools.cpp
    src/interop/in_queue/proof.cpp
    src/interop/in_queue/queue_link.cpp
    src/interop/in_queue/record.cpp
    src/interop/in_queue/timer.cpp
    src/interop/in_queue/views.cpp
    src/interop/layout_proof.cpp
    src/interop/link.cpp
    src/interop/loan.cpp
    src/interop/loss.cpp
    src/interop/module.cpp
    src/interop/operand.cpp
    src/interop/pairing.cpp
    src/interop/pass_copy.cpp
    src/interop/passes.cpp
    src/interop/placement.cpp
    src/interop/queue.cpp
    src/interop/readback.cpp
    src/interop/resource.cpp
    src/interop/retirement.cpp
    src/interop/stand_in.cpp
    src/interop/store_proof.cpp
    src/interop/stream_work.cpp
    src/interop/tensor.cpp
    src/interop/tensor_conversion.cpp
    src/interop/tensor_job.cpp
    src/interop/tensor_kernels.cpp
    src/interop/transport.cpp
    src/interop/watchdog.cpp
    src/interop/wrap.cpp
    src/ptx/body.cpp
    src/ptx/constants.cpp
    src/ptx/declarations.cpp
    src/ptx/depth_reference.cpp
    src/ptx/lexer.cpp
    src/ptx/module.cpp
    src/ptx/number_types.cpp
    src/ptx/parser.cpp
    src/ptx/reach.cpp
    src/ptx/signature.cpp
    src/ptx/stores.cpp
    src/vulkan/device.cpp
    src/vulkan/features.cpp
    src/vulkan/instance.cpp
    src/vulkan/markers.cpp
    src/vulkan/memory_pools.cpp
    src/vulkan/recipe.cpp
    src/vulkan/resources.cpp
    src/vulkan/shader_copy.cpp)
if(XBYAK_FOLDER)
    set(generator access.cpp generator.cpp instructions.cpp registers.cpp)
    list(TRANSFORM generator PREPEND src/cpu/jit/x86/)
    target_sources(texelink_core PRIVATE ${generator})
    target_include_directories(texelink_core SYSTEM PRIVATE ${XBYAK_FOLDER})
else()
    target_sources(texelink_core PRIVATE src/cpu/jit/no_generator.cpp)
endif()
target_compile_features(texelink_core PUBLIC cxx_std_20)
target_include_directories(texelink_core PUBLIC
    "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include;${PROJECT_SOURCE_DIR}/cuda>"
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_include_directories(texelink_core SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(texelink_core PUBLIC Vulkan::Headers PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
link_privately(core fmt::fmt hwy::hwy texelink::zstd)
precompile_headers(texelink_core)
# A test inside a vector loop keeps g++ from lifting the loop's constants out of it.
compile_apart($<$<CXX_COMPILER_ID:GNU>:-funswitch-loops> src/cpu/simd/memory.cpp src/cpu/simd/texture.cpp)
target_compile_definitions(texelink_core PRIVATE TEXELINK_NVRTC_PATH="${CUDA_nvrtc_LIBRARY}"
                                                 TEXELINK_CUDA_MAJOR=${CUDAToolkit_VERSION_MAJOR})
compile_apart(-DTEXELINK_TOOL_PREFIX="${TEXELINK_TOOL_PREFIX}" src/base/built_with.cpp)
foreach(variant 1 2 3 6 9 10 11)
    texelink_add_shaders(texelink_core ${PROJECT_SOURCE_DIR}/shaders/convert.comp DEFINE VARIANT=${variant} SUFFIX ${variant})
endforeach()
texelink_add_kernels(texelink_core ${PROJECT_SOURCE_DIR}/cuda/tensor/to_image.cu ${PROJECT_SOURCE_DIR}/cuda/tensor/to_tensor.cu)
# NVRTC finds the device headers in the library itself.
set(device_headers hsail image_info narrow narrow/blocks narrow/packed narrow/values narrow_image pose sad surface texel texture video)
list(TRANSFORM device_headers REPLACE "(.+)" "texelink/\\1.cuh")
list(JOIN device_headers "\", \"" device_header_names)
file(CONFIGURE OUTPUT texelink_core.embedded/device_names.hpp CONTENT [[
#pragma once

inline constexpr const char* device_cuh_names[] = {"@device_header_names@"};
]])
list(TRANSFORM device_headers PREPEND ${PROJECT_SOURCE_DIR}/cuda/)
_texelink_embed(texelink_core device cuh ${device_headers})

if(io IN_LIST texelink_parts)
    add_part(io
        src/io/alpha.cpp
        src/io/convert.cpp
        src/io/cube.cpp
        src/io/dds.cpp
        src/io/decoded.cpp
        src/io/exif.cpp
        src/io/exr.cpp
        src/io/exr_channels.cpp
        src/io/exr_placement.cpp
        src/io/files.cpp
        src/io/format_change.cpp
        src/io/hdr.cpp
        src/io/image_file.cpp
        src/io/jpeg.cpp
        src/io/ktx2.cpp
        src/io/likeness.cpp
        src/io/npy.cpp
        src/io/picture.cpp
        src/io/png.cpp
        src/io/pnm.cpp
        src/io/screenshot.cpp
        src/io/stored_format.cpp
        src/io/texture.cpp
        src/io/unpack.cpp)
    target_link_libraries(texelink_io PUBLIC texelink::core)
    link_privately(io fmt::fmt OpenEXR::OpenEXR PNG::PNG JPEG::JPEG ZLIB::ZLIB texelink::zstd)
    precompile_headers(texelink_io)
endif()

if(render IN_LIST texelink_parts)
    add_part(render
        src/render/barriers.cpp
        src/render/bindings.cpp
        src/render/camera.cpp
        src/render/frame_memory.cpp
        src/render/marks.cpp
        src/render/mesh.cpp
        src/render/mips.cpp
        src/render/pipeline.cpp
        src/render/render_pass.cpp
        src/render/renderer.cpp
        src/render/spirv.cpp
        src/render/swapchain.cpp
        src/render/target.cpp
        src/render/window.cpp)
    # Since 1.0, glm::glm also links a library, which nothing here needs.
    target_link_libraries(texelink_render PUBLIC texelink::core
        $<IF:$<TARGET_EXISTS:glm::glm-header-only>,glm::glm-header-only,glm::glm>)
    link_privately(render fmt::fmt glfw)
    texelink_add_shaders(texelink_render ${PROJECT_SOURCE_DIR}/shaders/fullscreen.vert)
    foreach(axes 1 2 3)
        texelink_add_shaders(texelink_render ${PROJECT_SOURCE_DIR}/shaders/shrink.comp DEFINE AXES=${axes} SUFFIX ${axes})
    endforeach()
endif()

if(scene IN_LIST texelink_parts)
    add_part(scene
        src/scene/animation.cpp
        src/scene/camera.cpp
        src/scene/environment.cpp
        src/scene/geometry.cpp
        src/scene/gltf/accessor.cpp
        src/scene/gltf/animations.cpp
        src/scene/gltf/container.cpp
        src/scene/gltf/document.cpp
        src/scene/gltf/folder.cpp
        src/scene/gltf/gltf.cpp
        src/scene/gltf/images.cpp
        src/scene/gltf/json.cpp
        src/scene/gltf/materials.cpp
        src/scene/gltf/meshes.cpp
        src/scene/gltf/nodes.cpp
        src/scene/gltf/reader.cpp
        src/scene/gltf/uri.cpp
        src/scene/gltf/vertices.cpp
        src/scene/gltf/work.cpp
        src/scene/lighting.cpp
        src/scene/materials.cpp
        src/scene/packing.cpp
        src/scene/player.cpp
        src/scene/raster.cpp
        src/scene/scene.cpp
        src/scene/scene_data.cpp
        src/scene/sieve.cpp
        src/scene/validate.cpp
        src/scene/views.cpp)
    # The JSON library is all headers, so an installation does not need it.
    target_link_libraries(texelink_scene PUBLIC texelink::io texelink::render
                                         PRIVATE Threads::Threads $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
    link_privately(scene fmt::fmt)
    precompile_headers(texelink_scene <glm/glm.hpp> <glm/gtc/quaternion.hpp> <nlohmann/json.hpp>)
    foreach(kernels environment pose shade sieve)
        texelink_add_kernels(texelink_scene ${PROJECT_SOURCE_DIR}/cuda/scene/${kernels}.cu)
    endforeach()
    foreach(variant 0 8)
        texelink_add_shaders(texelink_scene ${PROJECT_SOURCE_DIR}/shaders/scene/scene.vert DEFINE VARIANT=${variant} SUFFIX ${variant})
    endforeach()
    foreach(variant 1 2 3 4 5 6 7 9 10 11 12 13 14 15 29)
        texelink_add_shaders(texelink_scene ${PROJECT_SOURCE_DIR}/shaders/scene/scene.frag DEFINE VARIANT=${variant} SUFFIX ${variant})
    endforeach()
endif()
