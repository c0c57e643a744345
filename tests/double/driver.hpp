#pragma once

// The objects of the double's CUDA side.

#include <atomic>
#include <functional>
#include <map>

#include "base/blocks.hpp"
#include "cpu/run/loaded_module.hpp"
#include "cpu/run/machine.hpp"
#include "cpu/run/stream.hpp"
#include "double/double.hpp"
#include "double/exports.hpp"
#include "ptx/signature.hpp"

namespace texelink::test {

/// Anything that has a handle.
struct Object {
    Object() = default;
    Object(const Object&) = delete;
    Object& operator=(const Object&) = delete;
    virtual ~Object() {
        if (imported) --imported->imports;
    }

    /// On the stream, before each kernel that can reach it.
    virtual void before_kernel() {}

    const char* made_by = "";
    std::shared_ptr<Export> imported;
    Object* parent = nullptr;  ///< What must outlive it.
    std::uint64_t last_task = 0;
};

struct Memory : Object {
    std::vector<std::byte> own;
    std::byte* data = nullptr;
    std::size_t size = 0;
    bool pinned = false;
    std::vector<std::byte> last_sent;  ///< From pageable memory. It may be a table of handles.
};

struct Array : Memory {
    CUDA_ARRAY3D_DESCRIPTOR descriptor{};
    ImageDesc desc;
    std::vector<LevelLayout> layouts;
    std::optional<DecodedBlocks> decoded;  ///< What the textures of a compressed array read.

    void before_kernel() override {
        if (decoded) decoded->update(data, layouts);
    }
};

struct View : Object {
    cpu::ImageMemory memory;
    std::optional<cpu::TextureState> texture;  ///< Without it, a surface.
    std::uint32_t level = 0;
};

struct Driver {
    DoubleSettings settings;
    std::vector<std::string> violations;
    std::map<std::uint64_t, std::unique_ptr<Object>> objects;
    std::uint64_t last_handle = 0;
    bool initialised = false;
    int retains = 0;
    int captures = 0;  ///< Of graphs, under way.

    std::atomic<CUresult> sticky = CUDA_SUCCESS;
    std::atomic<bool> held = false;
    std::atomic<bool> ending = false;
    cpu::Machine machine{0};
    cpu::Stream stream;
};
Driver& driver();

/// Thrown inside a call to make it return `result`.
struct Refusal {
    CUresult result;
};
/// A broken rule is reported, and fails the call.
void require(bool holds, const std::string& rule);

/// Handles are far apart, since some are addresses. Those of textures and surfaces fit 32 bits, as on a GPU. None
/// looks like a pair of small numbers, since a launch's arguments are searched for them.
template <class T, class Handle>
T& create(Handle* handle, const char* made_by, Object* parent = nullptr, std::shared_ptr<Export> imported = nullptr) {
    if (driver().settings.reuses_handles) driver().last_handle = 0;
    std::uint64_t number = 0;
    while (number == 0 || driver().objects.contains(number)) {
        const std::uint64_t count = ++driver().last_handle;
        number = std::is_same_v<T, View> ? 0x5a000000 + count : (0x5a000 + count) << 36;
    }
    auto object = std::make_unique<T>();
    T& made = *object;
    made.made_by = made_by;
    made.parent = parent;
    made.imported = std::move(imported);
    if (made.imported) ++made.imported->imports;
    driver().objects[number] = std::move(object);
    *handle = std::bit_cast<Handle>(number);
    return made;
}

/// Also finds an object from an address within it, or from a level of it.
template <class T>
T* find_object(std::uint64_t handle) {
    const auto found = driver().objects.find(handle >> 36 != 0 ? handle >> 36 << 36 : handle);
    return found == driver().objects.end() ? nullptr : dynamic_cast<T*>(found->second.get());
}

template <class T, class Handle>
T& get(Handle handle) {
    T* object = find_object<T>(std::bit_cast<std::uint64_t>(handle));
    require(object != nullptr, "a handle must be of a live object of the right kind");
    return *object;
}

template <class Handle>
std::uint32_t offset_in(Handle handle) {
    return static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(handle));
}

/// Queues work that is skipped after a fault. `used` may not be destroyed before it ends, and if it is imported
/// memory, Vulkan must have released it and the stream must have waited for that.
void enqueue(CUstream stream, const std::vector<Object*>& used, std::function<void()> work);

/// 0 for pageable memory.
std::uint64_t pinned_handle(const void* pointer);

// What the device reports, in bytes.
inline constexpr int texture_alignment = 512;
inline constexpr int texture_pitch_alignment = 32;
inline constexpr int max_texture_pitch = 2'097'120;

/// A copy to or from pageable memory has ended when its call returns.
void finish_if_pageable(const void* host);

/// The calls about memory, arrays and views. They throw Refusal.
namespace calls {
void import_memory(CUexternalMemory* out, const CUDA_EXTERNAL_MEMORY_HANDLE_DESC* desc);
void map_buffer(CUdeviceptr* out, CUexternalMemory memory, const CUDA_EXTERNAL_MEMORY_BUFFER_DESC* desc);
void map_array(CUmipmappedArray* out, CUexternalMemory memory, const CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC* desc);
void create_array(CUmipmappedArray* out, const CUDA_ARRAY3D_DESCRIPTOR* desc, unsigned levels);
void get_level(CUarray* out, CUmipmappedArray array, unsigned level);
void create_texture(CUtexObject* out, const CUDA_RESOURCE_DESC* resource, const CUDA_TEXTURE_DESC* desc,
                    const CUDA_RESOURCE_VIEW_DESC* view);
void create_surface(CUsurfObject* out, const CUDA_RESOURCE_DESC* resource);
void copy_3d(const CUDA_MEMCPY3D* copy, CUstream stream);
/// The same where neither side is an array.
void copy_rows(const CUDA_MEMCPY3D* copy, CUstream stream);
cpu::ImageMemory pitched_memory(const CUDA_RESOURCE_DESC& resource, const FormatInfo& format);
void describe_pointer(unsigned count, CUpointer_attribute* attributes, void** values, CUdeviceptr address);
}  // namespace calls

}  // namespace texelink::test
