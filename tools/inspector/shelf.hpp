#pragma once

// The user's files, each read once, and again when it changes. A file is named as FILE[,key=value]...

#include <filesystem>
#include <map>
#include <mutex>

#include "inspector/tensor.hpp"
#include "texelink/error.hpp"

namespace texelink::inspector {

/// The times and sizes of the files behind a name.
using FileStamp = std::vector<std::pair<std::filesystem::file_time_type, std::uintmax_t>>;
FileStamp stamp_of(const std::string& file);

/// It has an image or a tensor, unless it has never been readable.
struct OpenFile {
    std::shared_ptr<const HostImage> image{};
    std::shared_ptr<const Tensor> tensor{};
    std::vector<std::string> layers{};  ///< Of an OpenEXR file that has several.
    std::optional<Error> error{};       ///< Of the file as it is now. The rest is from the last time that it was good.
};

/// Any thread may use it.
class Shelf {
public:
    OpenFile open(const std::string& file);
    /// Frees what it holds of a file.
    void close(const std::string& file);

private:
    std::mutex mutex_;
    std::map<std::string, std::pair<FileStamp, OpenFile>> files_;
};

/// The name under which one layer of an OpenEXR file is opened.
std::string layer_file(const std::string& file, const std::string& layer);

}  // namespace texelink::inspector
