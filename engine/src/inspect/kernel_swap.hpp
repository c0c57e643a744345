#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ptx/module.hpp"
#include "texelink/capture_file.hpp"

namespace texelink::inspect {

/// Modules whose kernels take the place of recorded ones with the same name in the source.
class KernelSwap {
public:
    KernelSwap() = default;
    /// Each module is a name and PTX. Throws if one has none of the file's kernels.
    KernelSwap(const CaptureFile& file, const std::vector<std::pair<std::string, std::string>>& modules);

    [[nodiscard]] bool has(const CapturedStep& step) const;
    /// Gives a recorded launch the new kernel. Throws if that takes other parameters. A variable that the new
    /// module lacks is left with no name.
    void apply(const CapturedStep& step, Capture& launch) const;

private:
    struct Replacement {
        std::string ptx;
        ptx::Module parsed;
    };

    std::map<std::string, std::shared_ptr<const Replacement>> by_kernel_;
};

}  // namespace texelink::inspect
