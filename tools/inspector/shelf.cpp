#include "inspector/shelf.hpp"

#include "inspector/failure.hpp"
#include "support/spec.hpp"
#include "support/text.hpp"
#include "texelink/io/array_file.hpp"
#include "texelink/io/exr_layers.hpp"
#include "texelink/io/files.hpp"

namespace texelink::inspector {
namespace {

namespace fs = std::filesystem;

std::shared_ptr<const Tensor> read_array(const std::string& path) {
    const std::vector<std::byte> bytes = read_file(path);
    HostArray array;
    if (const std::optional<Error> error = failure_of([&] { array = decode_array(bytes); }))
        throw Error(error->code(), fmt::format("{}: {}", path, error->what()));
    if (array.bytes.empty()) usage_error("{}: an array of the shape {} has no elements", path, shape_text(array.shape));
    return std::make_shared<const Tensor>(
        Tensor{std::move(array.bytes), &element_of(array.type), std::move(array.shape)});
}

OpenFile read_picture(const Spec& spec) {
    ImageSource source;
    OpenFile opened{.image = std::make_shared<const HostImage>(spec.read(&source))};
    warn_of_loss(spec.name, source.loss);
    std::error_code ignored;
    if (source.type != "OpenEXR" || !fs::is_regular_file(spec.name, ignored)) return opened;
    opened.layers = exr_layers(spec.name);
    if (opened.layers.size() == 1 && source.loss.empty() && !spec.get("exr_layer")) opened.layers.clear();
    return opened;
}

OpenFile read(const std::string& file) {
    const Spec spec(file, image_keys());
    if (spec.values.empty() && extension_of(spec.name) == ".npy") return {.tensor = read_array(spec.name)};
    try {
        return read_picture(spec);
    } catch (const Error& error) {
        // Bare bytes lack only a format and a size, which the user can give a tensor at any time.
        if (!spec.values.empty() || !is_raw_image(spec.name) || error.code() != ErrorCode::invalid_argument) throw;
    }
    std::vector<std::byte> bytes = read_file(spec.name);
    if (bytes.empty()) usage_error("{}: the file is empty", spec.name);
    return {.tensor = std::make_shared<const Tensor>(bare_tensor(std::move(bytes)))};
}

}  // namespace

FileStamp stamp_of(const std::string& file) {
    Keys paths;
    // A name that is wrong has no files, and reading it says why.
    static_cast<void>(failure_of([&] { paths = Spec(file, image_keys()).files(); }));
    FileStamp stamp;
    for (const std::string& path : paths) {
        // A pipe can be read only once.
        std::error_code missing;
        if (fs::is_regular_file(path, missing))
            stamp.emplace_back(fs::last_write_time(path, missing), fs::file_size(path, missing));
    }
    return stamp;
}

OpenFile Shelf::open(const std::string& file) {
    const std::scoped_lock lock(mutex_);
    const FileStamp now = stamp_of(file);
    const auto [entry, fresh] = files_.try_emplace(file);
    auto& [stamp, opened] = entry->second;
    if (!fresh && stamp == now) return opened;
    stamp = now;
    OpenFile newest = opened;
    const std::optional<Error> error = failure_of([&] { newest = read(file); });
    newest.error = error;
    opened = newest;
    return newest;
}

void Shelf::close(const std::string& file) {
    const std::scoped_lock lock(mutex_);
    files_.erase(file);
}

std::string layer_file(const std::string& file, const std::string& layer) {
    Spec spec(file, image_keys());
    spec.values["exr_layer"] = layer;
    std::string name = spec.name;
    for (const auto& [key, value] : spec.values) name += fmt::format(",{}={}", key, value);
    return name;
}

}  // namespace texelink::inspector
