#pragma once

#include <deque>
#include <initializer_list>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "scene/gltf/accessor.hpp"
#include "scene/gltf/container.hpp"
#include "scene/gltf/json.hpp"
#include "scene/gltf/work.hpp"
#include "texelink/scene/gltf.hpp"

namespace texelink::gltf {

/// Where the files come from that URIs name.
class Files {
public:
    virtual ~Files() = default;

    /// The bytes last as long as this object, and the same file gives the same ones.
    virtual Bytes read(std::string_view uri) = 0;
};

struct BufferView {
    Bytes bytes;
    std::size_t stride = 0;  ///< 0 where elements lie side by side.
};

/// A file that is being read: its JSON, and the bytes that this refers to. Nothing is loaded or checked until it is
/// asked for. A `reference` is a value that holds an index.
class Document {
public:
    Document(Bytes file, const std::string& name, Files& files, const GltfOptions& options);

    [[nodiscard]] Value root() const { return json_.root(); }
    /// Checked against one of the lists at the top of the file. Empty if the reference is lacking.
    [[nodiscard]] std::optional<std::uint32_t> index(std::string_view list, Value reference) const;
    /// Lacking if the reference is.
    [[nodiscard]] Value item(std::string_view list, Value reference) const;

    /// The data of a URI, or the file that it names.
    Bytes load(Value uri);
    BufferView view(Value reference);
    /// Throws unless it has one of the types. Null if the reference is lacking.
    const Accessor* accessor(Value reference, std::initializer_list<std::string_view> types);

    /// The size of all the files that have been loaded.
    [[nodiscard]] std::size_t file_bytes() const { return file_bytes_; }

    /// Says each thing once.
    void warn(const std::string& message);

    Work work;

private:
    Bytes buffer(Value reference);

    std::string name_;
    Files* files_;
    const GltfOptions* options_;
    Container container_;
    Json json_;
    std::size_t file_bytes_;
    std::set<const std::byte*> loaded_;
    std::deque<std::string> decoded_;
    std::vector<std::optional<Bytes>> buffers_;
    std::vector<std::unique_ptr<Accessor>> accessors_;
    std::set<std::string> warnings_;
};

}  // namespace texelink::gltf
