#pragma once

#include <map>

#include "scene/device.hpp"
#include "texelink/render/renderer.hpp"
#include "texelink/scene/scene_data.hpp"

namespace texelink::scene {

/// A scene's materials. Each image goes to the device, and gets its mips there, when it is first needed.
class Materials {
public:
    Materials(std::vector<Material> materials, std::vector<HostImage> images);

    [[nodiscard]] const Material& operator[](unsigned index) const { return materials_[index]; }
    /// A material's base colour texture, or a white one.
    const Image& base_color(Context& context, Frame& frame, unsigned index);

    /// Makes the table for kernels, unless it is made: with all the textures, or with the normal maps alone.
    void prepare(Context& context, Frame& frame, bool for_color);
    /// Adds what prepare() made to a pass's list.
    void list(std::vector<Use>& uses) const;
    [[nodiscard]] Table<const Finish> table() const { return table_in<Finish>(table_); }

private:
    const Image& image(Context& context, Frame& frame, unsigned index, bool is_color);

    std::vector<Material> materials_;
    std::vector<HostImage> sources_;
    std::map<std::pair<unsigned, bool>, Image> images_;  ///< By index, and by whether it is taken as a colour.
    Image white_;
    std::vector<Texture> textures_;  ///< They keep the handles in the table valid.
    Buffer table_;
    bool has_color_ = false;
};

}  // namespace texelink::scene
