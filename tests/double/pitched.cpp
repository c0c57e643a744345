// The double's rules for linear memory with a pitch.

#include <cstring>

#include "double/driver.hpp"

namespace texelink::test::calls {
namespace {

/// The first byte of one side of a copy. Its memory is added to `used`.
std::byte* rows_at(CUmemorytype type, const void* host, CUdeviceptr address, std::size_t span,
                   std::vector<Object*>& used) {
    if (type == CU_MEMORYTYPE_HOST) return static_cast<std::byte*>(const_cast<void*>(host));
    auto& memory = get<Memory>(address);
    require(offset_in(address) + span <= memory.size, "a copy stays inside its allocation");
    used.push_back(&memory);
    return memory.data + offset_in(address);
}

}  // namespace

void copy_rows(const CUDA_MEMCPY3D* copy, CUstream stream) {
    const std::size_t bytes = copy->WidthInBytes;
    const std::size_t rows = copy->Height * copy->Depth;
    const std::size_t from_pitch = copy->srcPitch;
    const std::size_t to_pitch = copy->dstPitch;
    require(bytes > 0 && rows > 0 && from_pitch >= bytes && to_pitch >= bytes, "a pitch is at least a row");
    require(copy->srcHeight == copy->Height && copy->dstHeight == copy->Height, "slices have no gaps");
    std::vector<Object*> used;
    const std::byte* from =
        rows_at(copy->srcMemoryType, copy->srcHost, copy->srcDevice, from_pitch * (rows - 1) + bytes, used);
    std::byte* to = rows_at(copy->dstMemoryType, copy->dstHost, copy->dstDevice, to_pitch * (rows - 1) + bytes, used);
    enqueue(stream, used, [=] {
        for (std::size_t row = 0; row < rows; ++row) std::memcpy(to + row * to_pitch, from + row * from_pitch, bytes);
    });
    finish_if_pageable(copy->srcHost != nullptr ? copy->srcHost : copy->dstHost);
}

cpu::ImageMemory pitched_memory(const CUDA_RESOURCE_DESC& resource, const FormatInfo& format) {
    const auto& pitched = resource.res.pitch2D;
    const auto& memory = get<Memory>(pitched.devPtr);
    const std::size_t row = pitched.width * format.texel_bytes();
    require(pitched.devPtr % texture_alignment == 0, "a pitched texture's address is aligned");
    require(pitched.pitchInBytes % texture_pitch_alignment == 0 && pitched.pitchInBytes >= row &&
                pitched.pitchInBytes <= max_texture_pitch,
            "a pitched texture's pitch is aligned, and at least a row");
    require(offset_in(pitched.devPtr) + pitched.pitchInBytes * (pitched.height - 1) + row <= memory.size,
            "a pitched texture lies within its allocation");
    const ImageDesc image{
        .format = format.format,
        .extent = {static_cast<std::uint32_t>(pitched.width), static_cast<std::uint32_t>(pitched.height)},
        .name = "pitched memory"};
    const LevelLayout layout{.row_pitch = pitched.pitchInBytes, .slice_pitch = pitched.pitchInBytes * pitched.height};
    return {image, memory.data + offset_in(pitched.devPtr), std::span(&layout, 1)};
}

// NOLINTNEXTLINE(readability-non-const-parameter): the driver's signature.
void describe_pointer(unsigned count, CUpointer_attribute* attributes, void** values, CUdeviceptr address) {
    const Memory* memory = find_object<Memory>(address);
    if (memory != nullptr && offset_in(address) >= memory->size) memory = nullptr;
    if (memory == nullptr) memory = find_object<Memory>(pinned_handle(std::bit_cast<const void*>(address)));
    for (unsigned i = 0; i < count; ++i) {
        const auto answer = [&]<class T>(T value) { *static_cast<T*>(values[i]) = memory != nullptr ? value : T{}; };
        switch (attributes[i]) {
        case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
            answer(unsigned{memory != nullptr && memory->pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE});
            break;
        case CU_POINTER_ATTRIBUTE_IS_MANAGED: answer(0U); break;
        case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: answer(int{driver().settings.retained}); break;
        case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: answer(CUdeviceptr{address - offset_in(address)}); break;
        case CU_POINTER_ATTRIBUTE_RANGE_SIZE: answer(memory != nullptr ? memory->size : 0); break;
        default: require(false, "the double knows the attribute");
        }
    }
}

}  // namespace texelink::test::calls
