add_library(texelink_core
    src/base/explain_text.cpp
    src/base/format.cpp
    src/base/host_image.cpp
    src/base/image_desc.cpp
    src/base/minifloat.cpp
    src/base/narrow_names.cpp
    src/base/platform.cpp
    src/base/sampler_rules.cpp
    src/cpu/bindings.cpp
    src/cpu/executor.cpp
    src/cpu/explain.cpp
    src/cpu/image_ops.cpp
    src/cpu/loaded_module.cpp
    src/cpu/lower/builder.cpp
    src/cpu/lower/compare.cpp
    src/cpu/lower/control.cpp
    src/cpu/lower/convert.cpp
    src/cpu/lower/decoder.cpp
    src/cpu/lower/float.cpp
    src/cpu/lower/image.cpp
    src/cpu/lower/integer.cpp
    src/cpu/lower/memory.cpp
    src/cpu/lower/narrow.cpp
    src/cpu/lower/packed.cpp
    src/cpu/lower/warp.cpp
    src/cpu/machine.cpp
    src/cpu/ops.cpp
    src/cpu/replay.cpp
    src/cpu/scheduler.cpp
    src/cpu/simd/arithmetic.cpp
    src/cpu/simd/memory.cpp
    src/cpu/simd/narrow.cpp
    src/cpu/simd/texture.cpp
    src/cpu/texture_rules.cpp
    src/cpu/warp.cpp
    src/driver/api.cpp
    src/driver/compiler.cpp
    src/driver/connection.cpp
    src/driver/executor.cpp
    src/driver/resources.cpp
    src/interop/arguments.cpp
        src/interop/bridge.cpp
    src/interop/buffer.cpp
    src/interop/compute_pass.cpp
    src/interop/context.cpp
    src/interop/core.cpp
    src/interop/handoff.cpp
    src/interop/image.cpp
        src/interop/layout_proof.cpp
    src/interop/module.cpp
    src/interop/pairing.cpp
    src/interop/resource.cpp
    src/interop/retirement.cpp
    src/interop/watchdog.cpp
    src/ptx/body.cpp
    src/ptx/declarations.cpp
    src/ptx/lexer.cpp
    src/ptx/module.cpp
    src/ptx/parser.cpp
    src/ptx/signature.cpp
    src/vulkan/device.cpp
        src/vulkan/features.cpp
    src/vulkan/instance.cpp
    src/vulkan/resources.cpp)
add_library(texelink::core ALIAS texelink_core)
target_compile_features(texelink_core PUBLIC cxx_std_20)
target_include_directories(texelink_core PUBLIC include ${PROJECT_SOURCE_DIR}/cuda PRIVATE src)
target_include_directories(texelink_core SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(texelink_core PUBLIC Vulkan::Headers PRIVATE fmt::fmt hwy::hwy Threads::Threads ${CMAKE_DL_LIBS})
# Directed rounding is set at run time.
set_source_files_properties(src/cpu/lower/convert.cpp src/cpu/lower/float.cpp PROPERTIES COMPILE_OPTIONS -frounding-math)
target_compile_definitions(texelink_core PRIVATE TEXELINK_NVRTC_PATH="${CUDA_nvrtc_LIBRARY}"
                                                 TEXELINK_CUDA_MAJOR=${CUDAToolkit_VERSION_MAJOR})
# NVRTC finds the device headers in the library itself.
foreach(header hsail image_info narrow narrow_image sad surface texel texture)
    _texelink_embed(texelink_core ${header} cuh ${PROJECT_SOURCE_DIR}/cuda/texelink/${header}.cuh)
endforeach()

add_library(texelink_io
    src/io/convert.cpp
    src/io/exr.cpp
    src/io/files.cpp
    src/io/image_file.cpp
    src/io/png.cpp
    src/io/screenshot.cpp)
add_library(texelink::io ALIAS texelink_io)
target_include_directories(texelink_io PRIVATE src)
target_link_libraries(texelink_io PUBLIC texelink::core PRIVATE fmt::fmt OpenEXR::OpenEXR PNG::PNG)

add_library(texelink_render
    src/render/camera.cpp
    src/render/mesh.cpp
    src/render/pipeline.cpp
    src/render/render_pass.cpp
    src/render/renderer.cpp
    src/render/swapchain.cpp
    src/render/window.cpp)
add_library(texelink::render ALIAS texelink_render)
target_include_directories(texelink_render PRIVATE src)
target_link_libraries(texelink_render PUBLIC texelink::core glm::glm PRIVATE fmt::fmt glfw)
texelink_add_shaders(texelink_render ${PROJECT_SOURCE_DIR}/shaders/fullscreen.vert)
