#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace texelink::cli {

/// What a kernel's PTX shows that it cannot depend on. Where that is in doubt, it may.
class KernelReach {
public:
    /// `kernel` is its name in the source.
    KernelReach(std::string_view ptx, const std::string& kernel);

    [[nodiscard]] bool reads_parameter(std::size_t index) const { return index >= read_.size() || read_[index]; }
    /// `name` may end in +OFFSET.
    [[nodiscard]] bool reads_variable(const std::string& name) const;
    /// Whether any texture is read at float coordinates, and whether that is ever more than a gather.
    [[nodiscard]] bool addresses() const { return addresses_; }
    [[nodiscard]] bool filters() const { return filters_; }

private:
    std::string ptx_;
    std::vector<bool> read_;
    bool addresses_ = false;
    bool filters_ = false;
};

}  // namespace texelink::cli
