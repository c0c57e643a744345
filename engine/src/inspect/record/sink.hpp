#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string_view>

#include "inspect/file/writer.hpp"
#include "texelink/capture_passes.hpp"

namespace texelink::inspect {

/// Where recorded passes go: it chooses them, stores equal contents once, and writes the file, at once or after a
/// failure. Several contexts may share one, from any thread.
class CaptureSink {
public:
    /// Throws if the options make no sense, or if the file could not be written.
    explicit CaptureSink(CaptureOptions options);

    /// Counts a pass, and returns its number if it is wanted. Then end() or stop() must follow.
    std::optional<std::uint64_t> begin(std::string_view name);
    /// For the pass of that number.
    StoredBytes store(std::uint64_t pass, std::span<const std::byte> bytes);
    /// Whether a further step may be recorded. It may drop kept passes to that end.
    bool make_room();
    /// Returns what the user should be told, or nothing.
    std::string end(CapturedPass pass, bool is_failure);
    /// After an error: no further pass is taken, and the file stays as its last whole pass left it.
    void stop();

    /// Writes the kept passes, if there are any, and returns where.
    std::optional<std::filesystem::path> save_kept();
    /// Identities for so many resources. Returns the first.
    std::uint64_t new_ids(std::size_t count);
    /// Why no file has been written, if one was due.
    [[nodiscard]] std::string complaint() const;

private:
    /// A piece's size and hash.
    using Key = std::pair<std::size_t, std::size_t>;

    struct KeptBlock {
        Key key;
        std::vector<std::byte> bytes;
        std::uint64_t last_pass;
    };

    std::uint64_t store_piece(std::uint64_t pass, std::span<const std::byte> piece);
    CaptureWriter& writer();
    [[nodiscard]] bool is_full() const;
    void drop_oldest();
    void drop_unused_blocks();
    std::filesystem::path write_kept();

    CaptureOptions options_;
    mutable std::mutex mutex_;
    std::uint64_t seen_ = 0;
    std::uint64_t named_ = 0;  ///< Those that options_.name chose.
    std::uint64_t taken_ = 0;
    std::uint64_t last_id_ = 0;
    bool is_stopped_ = false;
    std::set<std::uint64_t> open_;
    /// Blocks by their piece: offsets in the file, or for `on_failure` keys of kept_blocks_.
    std::map<Key, std::uint64_t> known_;

    std::optional<CaptureWriter> writer_;
    std::string diversion_;  ///< Says that the file has another name than was asked for.

    std::deque<CapturedPass> kept_;
    std::map<std::uint64_t, KeptBlock> kept_blocks_;
    std::uint64_t kept_bytes_ = 0;
    std::uint64_t last_block_ = 0;
    unsigned failures_saved_ = 0;
};

}  // namespace texelink::inspect
