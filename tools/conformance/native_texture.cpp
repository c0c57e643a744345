#include "conformance/native_texture.hpp"

#include <algorithm>
#include <cstring>

#include "support/bare_cuda.hpp"

namespace texelink::probes {

std::shared_ptr<const std::uint64_t> native_texture(Context& context, const ContextOptions& options, const Image& image,
                                                    std::uint32_t anisotropy, bool trilinear_optimization) {
    CUDA_RESOURCE_DESC resource;
    std::memset(&resource, 0, sizeof resource);
    resource.resType = CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
    resource.res.mipmap.hMipmappedArray = static_cast<CUmipmappedArray>(image.cuda_array());
    CUDA_TEXTURE_DESC texture{};
    std::ranges::fill(texture.addressMode, CU_TR_ADDRESS_MODE_CLAMP);
    texture.filterMode = texture.mipmapFilterMode = CU_TR_FILTER_MODE_LINEAR;
    texture.flags =
        CU_TRSF_NORMALIZED_COORDINATES | (trilinear_optimization ? 0 : CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION);
    texture.maxAnisotropy = anisotropy;
    texture.maxMipmapLevelClamp = static_cast<float>(image.desc().levels - 1);

    const BareCuda cu(context, options);
    const CurrentContext current(cu);
    CUtexObject object = 0;
    check_cuda(cu.cuTexObjectCreate(&object, &resource, &texture, nullptr), "cuTexObjectCreate");
    return {new std::uint64_t(object), [cu](const std::uint64_t* handle) {
                const CurrentContext while_destroying(cu);
                cu.cuTexObjectDestroy(*handle);
                delete handle;
            }};
}

}  // namespace texelink::probes
