#include "inspect/record/sink.hpp"

#include <algorithm>
#include <limits>

#include "base/fail.hpp"

namespace texelink::inspect {
namespace {

namespace fs = std::filesystem;

/// A program that fails in every frame must not fill the disk.
constexpr unsigned most_failures = 10;

/// "frame-2.capture", or the first such name that nothing has.
fs::path unused_name(const fs::path& path) {
    for (unsigned number = 2;; ++number) {
        fs::path other = path;
        other.replace_filename(fmt::format("{}-{}{}", path.stem().string(), number, path.extension().string()));
        if (std::error_code ignored; !fs::exists(other, ignored)) return other;
    }
}

template <class Action>
void for_each_block(CapturedPass& pass, Action action) {
    for (CapturedModule& module : pass.modules) std::ranges::for_each(module.ptx.blocks, action);
    for (CapturedResource& resource : pass.resources) {
        for (CapturedResource::Version& version : resource.versions)
            std::ranges::for_each(version.bytes.blocks, action);
    }
}

}  // namespace

CaptureSink::CaptureSink(CaptureOptions options) : options_(std::move(options)) {
    if (options_.file.empty()) fail(ErrorCode::invalid_argument, "a capture needs the name of a file");
    if (!options_.passes) options_.passes = options_.on_failure ? 8 : 100;
    if (options_.passes == 0U || options_.megabytes == 0)
        fail(ErrorCode::invalid_argument, "a capture's passes and megabytes start at 1");
    platform::GrowingFile::check(options_.file);
    // The program may change its folder before the first pass.
    options_.file = fs::absolute(options_.file);
}

std::optional<std::uint64_t> CaptureSink::begin(std::string_view name) {
    const std::scoped_lock lock(mutex_);
    ++seen_;
    if (is_stopped_ || name.find(options_.name) == std::string_view::npos) return std::nullopt;
    ++named_;
    if (named_ <= options_.skip || (!options_.on_failure && taken_ == options_.passes)) return std::nullopt;
    ++taken_;
    open_.insert(seen_);
    return seen_;
}

StoredBytes CaptureSink::store(std::uint64_t pass, std::span<const std::byte> bytes) {
    const std::scoped_lock lock(mutex_);
    StoredBytes stored{.size = bytes.size()};
    for (std::size_t at = 0; at < bytes.size(); at += piece_bytes)
        stored.blocks.push_back(store_piece(pass, bytes.subspan(at, std::min(piece_bytes, bytes.size() - at))));
    return stored;
}

std::uint64_t CaptureSink::store_piece(std::uint64_t pass, std::span<const std::byte> piece) {
    const std::string_view text(reinterpret_cast<const char*>(piece.data()), piece.size());
    const Key key{piece.size(), std::hash<std::string_view>()(text)};
    if (const auto found = known_.find(key); found != known_.end()) {
        if (!options_.on_failure) return found->second;
        std::uint64_t& last_pass = kept_blocks_.at(found->second).last_pass;
        last_pass = std::max(last_pass, pass);
        return found->second;
    }
    std::vector<std::byte> block = compress(piece);
    if (!options_.on_failure) return known_.emplace(key, writer().add_block(block)).first->second;
    ++last_block_;
    kept_bytes_ += block.size();
    kept_blocks_.emplace(last_block_, KeptBlock{key, std::move(block), pass});
    known_.emplace(key, last_block_);
    return last_block_;
}

CaptureWriter& CaptureSink::writer() {
    if (writer_) return *writer_;
    fs::path path = options_.file;
    if (platform::GrowingFile::is_in_use(path)) {
        path = unused_name(path);
        diversion_ = fmt::format("{} is another running capture's, so this one goes to {}", options_.file.string(),
                                 path.string());
    }
    return writer_.emplace(path);
}

bool CaptureSink::is_full() const { return (writer_ ? writer_->size() : kept_bytes_) >> 20 >= options_.megabytes; }

bool CaptureSink::make_room() {
    const std::scoped_lock lock(mutex_);
    while (is_full() && !kept_.empty()) drop_oldest();
    return !is_full();
}

std::string CaptureSink::end(CapturedPass pass, bool is_failure) {
    const std::scoped_lock lock(mutex_);
    open_.erase(pass.number);
    if (options_.on_failure) {
        if (is_stopped_) return "";
        kept_.push_back(std::move(pass));
        while (kept_.size() > options_.passes || (is_full() && kept_.size() > 1)) drop_oldest();
        return is_failure ? fmt::format("the passes up to the fault are in {}", write_kept().string()) : "";
    }
    const bool is_cut = pass.is_cut;
    writer().add_pass(std::move(pass));
    writer().commit();
    const bool ends_early = !is_stopped_ && is_full() && (is_cut || taken_ != options_.passes);
    if (!ends_early) return std::exchange(diversion_, "");
    is_stopped_ = true;
    return fmt::format("the capture ends after {} passes, at its limit of megabytes={}", taken_ - open_.size(),
                       options_.megabytes);
}

void CaptureSink::stop() {
    const std::scoped_lock lock(mutex_);
    is_stopped_ = true;
}

void CaptureSink::drop_oldest() {
    kept_.pop_front();
    drop_unused_blocks();
}

// Each pass stores all that it has, so a block is unused once no pass is as old as the last that stored it.
void CaptureSink::drop_unused_blocks() {
    std::uint64_t oldest = open_.empty() ? std::numeric_limits<std::uint64_t>::max() : *open_.begin();
    for (const CapturedPass& pass : kept_) oldest = std::min(oldest, pass.number);
    for (auto block = kept_blocks_.begin(); block != kept_blocks_.end();) {
        if (block->second.last_pass >= oldest) {
            ++block;
            continue;
        }
        known_.erase(block->second.key);
        kept_bytes_ -= block->second.bytes.size();
        block = kept_blocks_.erase(block);
    }
}

fs::path CaptureSink::write_kept() {
    const bool is_taken = failures_saved_ > 0 || platform::GrowingFile::is_in_use(options_.file);
    fs::path path = is_taken ? unused_name(options_.file) : options_.file;
    CaptureWriter file(path);
    std::map<std::uint64_t, std::uint64_t> offsets;
    for (CapturedPass& pass : std::exchange(kept_, {})) {
        for_each_block(pass, [&](std::uint64_t& block) {
            if (!offsets.contains(block)) offsets.emplace(block, file.add_block(kept_blocks_.at(block).bytes));
            block = offsets.at(block);
        });
        file.add_pass(std::move(pass));
    }
    file.commit();
    drop_unused_blocks();
    ++failures_saved_;
    is_stopped_ = is_stopped_ || failures_saved_ == most_failures;
    return path;
}

std::optional<fs::path> CaptureSink::save_kept() {
    const std::scoped_lock lock(mutex_);
    if (kept_.empty()) return std::nullopt;
    return write_kept();
}

std::uint64_t CaptureSink::new_ids(std::size_t count) {
    const std::scoped_lock lock(mutex_);
    const std::uint64_t first = last_id_ + 1;
    last_id_ += count;
    return first;
}

std::string CaptureSink::complaint() const {
    const std::scoped_lock lock(mutex_);
    if (options_.on_failure || taken_ > 0) return "";
    const std::string why = seen_ == 0 ? "the program ran no pass" : fmt::format("it chose none of {} passes", seen_);
    return fmt::format("{} was not written: {}", options_.file.string(), why);
}

}  // namespace texelink::inspect
