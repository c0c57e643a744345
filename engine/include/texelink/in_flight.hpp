#pragma once

/// @file
/// Passes whose kernels run inside a command buffer of your own.

#include <memory>
#include <optional>
#include <string_view>

namespace texelink {

namespace detail {
class QueueLink;
}

/// Options for Context::record().
struct RecordOptions {
    std::string_view name{};  ///< Shown in errors.
    bool timed = false;       ///< Also records the two timestamps that InFlight::milliseconds() needs.
};

/// Keeps alive all that the commands of one Context::record() use, even if their owners are destroyed. Keep it until
/// those commands have finished for the last time, or will never be submitted. Any thread may destroy it.
class InFlight {
public:
    /// Holds nothing, as one does that has been moved from.
    InFlight();
    InFlight(const InFlight&) = delete;
    InFlight(InFlight&&) noexcept;
    InFlight& operator=(const InFlight&) = delete;
    InFlight& operator=(InFlight&&) noexcept;
    ~InFlight();

    explicit operator bool() const { return link_ != nullptr; }

    /// The device's time for the pass, with its barriers. Empty until the commands have run; it never waits. Throws
    /// unless the pass was recorded with RecordOptions::timed.
    [[nodiscard]] std::optional<double> milliseconds() const;

private:
    friend class Context;
    explicit InFlight(std::unique_ptr<detail::QueueLink> link);

    std::unique_ptr<detail::QueueLink> link_;
};

}  // namespace texelink
