#pragma once

// What the interface asks for, and what it gets.

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "inspector/sheet.hpp"
#include "inspector/shelf.hpp"
#include "inspector/source.hpp"
#include "texelink/explain.hpp"

namespace texelink::inspector {

template <class T>
using ByName = std::map<std::string, std::shared_ptr<const T>, std::less<>>;

struct Pick {
    std::string image;
    TexelIndex texel;

    bool operator==(const Pick&) const = default;
};

/// All that the viewer wants to see.
struct Request {
    std::string subject;
    View view{};
    unsigned revision = 0;             ///< From Source::revision().
    std::vector<std::string> files{};  ///< Images to list beside the subject's, as FILE[,key=value]...
    /// Those to read, beside the picture. The first is the one in view.
    std::vector<std::string> images{};
    std::optional<Pick> pick{};
    TensorForm form{};  ///< Of the image in view. Another tensor gets as much of it as suits.
    bool thumbnails = false;
    std::shared_ptr<Shelf> shelf{};   ///< Where files may have been read already.
    std::vector<FileStamp> stamps{};  ///< So that a change of a file makes another request.

    bool operator==(const Request&) const = default;
};

struct PickResult {
    Pick pick;
    std::optional<Explanation> explanation{};  ///< Empty if no kernel wrote the texel.
    /// What ImageAccess::image counts, as the launch found them, and where each was last written.
    std::vector<std::shared_ptr<const HostImage>> sources{};
    std::vector<std::optional<Origin>> origins{};
};

/// Something that can be opened.
struct Entry {
    enum class Kind : std::uint8_t { image, buffer, file, layer };

    std::string name;
    Kind kind = Kind::image;
    std::string file{};  ///< These two are those of a layer of an OpenEXR file.
    std::string layer{};
};

struct Thumbnail {
    std::string name;
    bool output = false;
    std::shared_ptr<const HostImage> image{};  ///< Null if it could not be read.
    std::string about{};
    Hint hint{};
    double lowest = 0;
    double highest = 0;
};

/// After a failure it still holds the last good images. Buffers and layers join `images` while they are in view.
struct Result : Overview {
    Request request{};
    std::vector<Entry> entries{};
    ByName<HostImage> contents{};
    ByName<TensorView> tensors{};  ///< Their pictures are in `contents`.
    std::vector<Thumbnail> thumbnails{};
    std::shared_ptr<const PickResult> picked{};
    bool unfinished = false;  ///< Asking again, in no hurry, gives more.

    // Each is null or empty if there is none. An empty name stands for the picture.
    [[nodiscard]] const Entry* entry(std::string_view name) const;
    [[nodiscard]] const ImageDesc* find(std::string_view name) const;
    [[nodiscard]] std::shared_ptr<const HostImage> read(std::string_view name) const;
    [[nodiscard]] std::shared_ptr<const TensorView> tensor(std::string_view name) const;
    [[nodiscard]] std::optional<Sheet> sheet(std::string_view name, const Look& look) const;

    /// How many values Look::layer can have for an image that find() finds.
    [[nodiscard]] std::uint32_t layers(std::string_view name, int level) const;
    /// The source's or a tensor's own, or else one for the format.
    [[nodiscard]] Hint hint(std::string_view name) const;
    /// Whether a kernel may have written its texels.
    [[nodiscard]] bool can_explain(std::string_view name) const;
    /// Short, for lists: a file's name without its folder, unless another has the same.
    [[nodiscard]] std::string label(std::string_view name) const;
};

Hint hint_for(const ImageDesc& desc);

}  // namespace texelink::inspector
