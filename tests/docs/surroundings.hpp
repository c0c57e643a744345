#pragma once

// What the examples in the docs take for granted. They are compiled, not linked.

#include <vulkan/vulkan.h>

#include <array>
#include <iostream>
#include <mutex>

#include "texelink/capture_passes.hpp"
#include "texelink/inspector.hpp"
#include "texelink/io/image_file.hpp"
#include "texelink/io/screenshot.hpp"
#include "texelink/monitor.hpp"
#include "texelink/render/camera.hpp"
#include "texelink/render/mesh.hpp"
#include "texelink/render/renderer.hpp"
#include "texelink/scene/gltf.hpp"
#include "texelink/scene/views.hpp"
#include "texelink/surface.cuh"
#include "texelink/tensor.hpp"
#include "texelink/texelink.hpp"

namespace texelink::examples {

extern VkInstance instance;
extern VkPhysicalDevice physical_device;
extern VkQueue queue;
extern std::uint32_t queue_family;
extern std::mutex queue_mutex;
extern CUstream_st* my_stream;
extern VkCommandBuffer commands;
extern VkCommandBuffer next_commands;
extern VkImage my_target;
extern VkImageCreateInfo my_image_info;

extern Context context;
extern Image scene;
extern Image result;
extern Image albedo;
extern Buffer buffer;
extern Module module;
extern Kernel kernel;
extern ComputePass& pass;
extern Renderer renderer;
extern Swapchain swapchain;
extern LiveInspector live;
extern std::span<const std::uint32_t> mesh_vert_spv;
extern std::span<const std::uint32_t> mesh_frag_spv;

VkDevice my_create_device(const std::vector<const char*>& extensions, VkDeviceCreateInfo& used);
void my_submit(VkCommandBuffer recorded, TimelinePoint wait, TimelinePoint signal);
void my_launcher(CUstream_st* stream, Surface2D<> image);

struct MyFrame {
    void* luma;
    void* chroma;
    std::size_t pitch;
    CUstream_st* stream;
    std::shared_ptr<const void> owner;
};
MyFrame my_decode();
struct MyTensor {
    void* data;
    std::vector<std::size_t> sizes;
    std::vector<std::ptrdiff_t> strides;
    std::shared_ptr<const void> owner;
};
MyTensor my_tensor();
void my_enqueue(CUstream_st* stream, std::uint64_t input, std::uint64_t output);
void my_model(std::span<const float> input, std::span<float> output);
bool my_graph_exists();
void my_begin_capture(CUstream_st* stream);
void my_end_capture(CUstream_st* stream);
void my_launch_graph(CUstream_st* stream);
bool my_frame();
bool my_key_was_pressed();
HostImage my_training_step();
std::uint64_t my_texture_from(std::span<const std::byte> rgba, std::uint32_t width, std::uint32_t height);

}  // namespace texelink::examples
