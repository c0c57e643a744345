#pragma once

#include <filesystem>
#include <span>

#include "base/growing_file.hpp"
#include "inspect/file/blocks.hpp"
#include "texelink/capture_file.hpp"

namespace texelink::inspect {

/// Appends to a capture file. Until commit() the path has what it had, or what the last commit left, however the
/// process ends.
class CaptureWriter {
public:
    explicit CaptureWriter(const std::filesystem::path& path);

    /// Returns its offset.
    std::uint64_t add_block(std::span<const std::byte> block);
    /// Its StoredBytes must be of this file's blocks.
    void add_pass(CapturedPass pass);
    void commit();

    [[nodiscard]] std::uint64_t size() const { return header_.length; }

private:
    platform::GrowingFile file_;
    Header header_;
};

}  // namespace texelink::inspect
