#pragma once

// What each release of NVIDIA's driver can load, and how newer PTX is made fit for it.

#include <optional>
#include <string>
#include <string_view>

namespace texelink::driver {

struct Release {
    int driver;  ///< The series, such as 535.
    int cuda;    ///< 1000 * major + 10 * minor.
    int ptx;     ///< The newest ISA that it reads, as 100 * major + minor.
};

inline constexpr Release oldest_release{.driver = 535, .cuda = 12020, .ptx = 802};

/// The CUDA version of a series of drivers. One that is not known to be old counts as new enough for any PTX.
int cuda_of_series(int series);

/// "12.2" for 12020.
std::string cuda_name(int version);

/// PTX as one driver is given it. A driver refuses any `.version` above its own, though a toolkit writes its newest
/// whatever the module uses. With a lower label the driver judges each instruction, and refuses only what it lacks.
struct DriverPtx {
    /// `cuda` is the driver's version.
    DriverPtx(std::string_view ptx, std::string_view name, int cuda);

    std::string text;
    /// If the label was lowered: both versions, and what to do should the driver refuse the module.
    std::optional<std::string> advice;
};

}  // namespace texelink::driver
