#pragma once

// Buffers and NumPy arrays, taken as layers of pictures.

#include <memory>
#include <optional>

#include "inspector/elements.hpp"
#include "inspector/look.hpp"

namespace texelink::inspector {

/// Bytes, with the type and shape that their source gave them.
struct Tensor {
    std::vector<std::byte> bytes;
    const ElementType* type = nullptr;
    std::vector<std::size_t> shape{};  ///< Empty if it is not known.
    std::string layout{};              ///< For that shape. Empty if it is not known.
    /// Set if the values are to be seen as they are, and not as light. With `automatic`, they choose the display.
    std::optional<Display> display{};
};

/// Bytes of which nothing is known, as a list of floats if their number allows.
Tensor bare_tensor(std::vector<std::byte> bytes);

/// What a look asks of a tensor. An empty text stands for the tensor's own.
struct TensorForm {
    std::string type{};
    std::string shape{};
    std::string layout{};
    int layer = 0;
    bool tiles = false;

    static TensorForm of(const Look& look) {
        return {look.type, look.shape, look.layout, look.layer, look.view == Arrangement::tiles};
    }
    bool operator==(const TensorForm&) const = default;
};

/// A tensor's elements as layers of texels. The axes before those that the layout names count layers, and so do more
/// than four channels. A layout with no height is a list, which is folded into rows.
class TensorView {
public:
    /// Throws if the form does not suit the tensor.
    TensorView(std::shared_ptr<const Tensor> tensor, TensorForm form);

    [[nodiscard]] const std::shared_ptr<const Tensor>& tensor() const { return tensor_; }
    [[nodiscard]] const TensorForm& form() const { return form_; }
    [[nodiscard]] const ElementType& type() const { return *type_; }
    [[nodiscard]] const std::vector<std::size_t>& shape() const { return shape_; }
    /// One of layouts(), those that suit the shape.
    [[nodiscard]] const std::string& layout() const { return layout_; }
    [[nodiscard]] std::vector<std::string> layouts() const;
    [[nodiscard]] std::size_t element_count() const;

    [[nodiscard]] std::uint32_t layers() const { return layers_; }
    [[nodiscard]] std::uint32_t channels() const { return channels_; }
    [[nodiscard]] bool is_list() const { return layout_[0] == 'w'; }
    /// Of one layer. The last row of a list may be short.
    [[nodiscard]] std::size_t texel_count() const { return texels_; }

    /// The layer that the form asks for, or for tiles a few about it. A texel's slice counts from first_layer().
    [[nodiscard]] HostImage picture() const;
    [[nodiscard]] std::uint32_t first_layer() const { return first_layer_; }
    /// A display that suits the values.
    [[nodiscard]] Hint hint(std::string name) const;

    /// Along a row, from `first` on.
    void read(TexelIndex first, std::span<Texel> to) const;
    /// Counts elements in the order of memory.
    [[nodiscard]] std::size_t index_of(TexelIndex texel, std::size_t channel = 0) const;
    [[nodiscard]] std::span<const std::byte> bytes_of(std::size_t index) const;
    /// Such as "[0, 2, 17, 40]", with a colon for the channels of a texel.
    [[nodiscard]] std::string place_text(TexelIndex texel) const;

private:
    void lay_out();
    void copy_codes(TexelIndex first, std::size_t count, std::byte* to, std::size_t texel_bytes) const;

    std::shared_ptr<const Tensor> tensor_;
    TensorForm form_;
    const ElementType* type_;
    std::vector<std::size_t> shape_;
    std::string layout_;
    Extent size_;
    std::size_t texels_ = 0;
    std::uint32_t channels_ = 1;
    std::uint32_t layers_ = 1;
    std::uint32_t first_layer_ = 0;
    std::uint32_t held_layers_ = 1;
    std::size_t split_ = 1;  ///< The number of channels, where each is a layer.
    // In elements.
    std::size_t texel_step_ = 1;
    std::size_t channel_step_ = 1;
};

/// Such as "1x3x224x224".
std::string shape_text(std::span<const std::size_t> shape);
/// How many layers of this size are shown as tiles at once.
std::uint32_t most_tiles(Extent size);

}  // namespace texelink::inspector
