#pragma once

// FILE[,key=value]... and the values of those keys.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "texelink/io/image_file.hpp"
#include "texelink/launch.hpp"
#include "texelink/sampler.hpp"

namespace texelink {

using Keys = std::vector<std::string>;

bool is_kernel_file(const std::string& path);

Keys image_keys();
Keys sampler_keys();
Keys operator+(Keys first, const Keys& second);

struct Spec {
    /// A comma that none of `keys` follows is part of the name, or of the value before it.
    Spec(std::string_view text, const Keys& keys);

    std::string name;
    std::map<std::string, std::string, std::less<>> values;

    [[nodiscard]] std::optional<std::string> get(std::string_view key) const;
    /// Throws for the keys that only read() takes.
    [[nodiscard]] ImageLayout layout() const;
    /// The key `layout`, of a .npy file.
    [[nodiscard]] std::optional<TensorLayout> axes() const;
    [[nodiscard]] Sampler sampler() const;
    /// This input, asking for the kind of alpha that the file `output` stands for, unless it names one itself.
    [[nodiscard]] Spec bound_for(const std::string& output) const;
    /// A name with {face} in it, which no file has, stands for the six files of a cube. What the image could not keep
    /// goes to `source` if that is given, and is otherwise a warning on stderr.
    [[nodiscard]] HostImage read(ImageSource* source = nullptr) const;
    /// Those that read() reads.
    [[nodiscard]] Keys files() const;
};

/// Every command tells of a loss through this.
void warn_of_loss(const std::string& path, const std::string& loss);
std::string joined_losses(const std::string& first, const std::string& second);

// The keys that layout() and sampler() read, as text.
std::string layout_keys(const ImageDesc& desc);
std::string sampler_text(const Sampler& sampler);

Transport parse_transport(std::string_view text);
/// W, WxH or WxHxD.
Extent parse_extent(std::string_view text, std::string_view what);
/// X[,Y[,Z]].
Dim3 parse_dim3(std::string_view text, std::string_view what);

}  // namespace texelink
