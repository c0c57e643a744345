#include "texelink/capture_file.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <mutex>

#include "base/fail.hpp"
#include "inspect/file/blocks.hpp"
#include "inspect/file/pass_record.hpp"

namespace texelink {

namespace fs = std::filesystem;
using inspect::block_head_bytes;
using inspect::header_bytes;

/// The blocks of an open file, each checked as it is read.
class CaptureFile::Blocks {
public:
    explicit Blocks(const fs::path& path) : name_(path.string()) {
        if (std::error_code ignored; fs::exists(path, ignored) && !fs::is_regular_file(path, ignored))
            fail(ErrorCode::file, "cannot read {}: a capture must be a regular file", name_);
        file_.open(path, std::ios::binary);
        if (!file_) fail(ErrorCode::file, "cannot read {}: {}", name_, std::generic_category().message(errno));
        if (!is_capture_file(path)) fail(ErrorCode::file, "{} is not a capture of texelink's", name_);

        std::array<std::byte, header_bytes> bytes{};
        read_at(0, bytes);
        header_ = inspect::decode_header(bytes);
        if (header_.version > inspect::capture_version) {
            fail(ErrorCode::file, "{} is a capture of version {}, and this texelink reads up to version {}", name_,
                 header_.version, inspect::capture_version);
        }
        if (header_.version == 0 || inspect::encode(header_) != bytes) refuse("its header is wrong");
        const std::streamoff end = file_.seekg(0, std::ios::end).tellg();
        const auto size = static_cast<std::uint64_t>(end);
        if (size < header_.length) refuse(fmt::format("it is cut short, at {} of {} bytes", size, header_.length));
    }

    [[nodiscard]] const inspect::Header& header() const { return header_; }

    /// The block must end by `end`.
    std::vector<std::byte> read(std::uint64_t offset, std::uint64_t end) {
        const auto require = [&](bool holds, std::string_view complaint) {
            if (!holds) refuse(fmt::format("the block at byte {} {}", offset, complaint));
        };
        require(offset >= header_bytes && offset <= end && end - offset >= block_head_bytes, "is out of place");
        std::array<std::byte, block_head_bytes> bytes{};
        read_at(offset, bytes);
        const inspect::BlockHead head = inspect::decode_head(bytes);
        require(head.size > 0 && head.size <= end - offset - block_head_bytes, "has a wrong size");
        std::vector<std::byte> block(head.size);
        read_at(offset + block_head_bytes, block);
        require(inspect::crc32(block) == head.checksum, "fails its checksum");
        return block;
    }

    [[noreturn]] void refuse(std::string_view cause) const { fail(ErrorCode::file, "{} is damaged: {}", name_, cause); }

private:
    void read_at(std::uint64_t offset, std::span<std::byte> to) {
        const std::scoped_lock lock(mutex_);
        file_.clear();
        file_.seekg(static_cast<std::streamoff>(offset));
        if (!file_.read(reinterpret_cast<char*>(to.data()), std::ssize(to))) refuse("it is cut short");
    }

    std::string name_;
    std::mutex mutex_;
    std::ifstream file_;
    inspect::Header header_;
};

CaptureFile::CaptureFile(const fs::path& path) : blocks_(std::make_unique<Blocks>(path)) {
    std::uint64_t end = blocks_->header().length;
    for (std::uint64_t offset = blocks_->header().last_pass; offset != 0;) {
        const std::vector<std::byte> block = blocks_->read(offset, end);
        inspect::PassRecord record;
        try {
            record = inspect::decode_pass(block);
        } catch (const Error& error) {
            blocks_->refuse(fmt::format("in the pass at byte {}, {}", offset, error.what()));
        }
        inspect::tidy_names(record.pass);
        passes_.push_back(std::move(record.pass));
        end = offset;
        offset = record.previous;
    }
    std::ranges::reverse(passes_);
}

CaptureFile::~CaptureFile() = default;

std::vector<std::byte> CaptureFile::read(const StoredBytes& stored) const {
    std::vector<std::byte> bytes;
    bytes.reserve(stored.size);
    for (const std::uint64_t offset : stored.blocks) {
        const std::vector<std::byte> block = blocks_->read(offset, blocks_->header().length);
        const std::size_t start = bytes.size();
        bytes.resize(std::min<std::size_t>(start + inspect::piece_bytes, stored.size));
        if (!inspect::decompress(block, std::span(bytes).subspan(start)))
            blocks_->refuse(fmt::format("the block at byte {} does not decompress", offset));
    }
    return bytes;
}

void CaptureFile::verify() const {
    const std::uint64_t length = blocks_->header().length;
    for (std::uint64_t offset = header_bytes; offset < length;)
        offset += block_head_bytes + blocks_->read(offset, length).size();
}

bool is_capture_file(const fs::path& path) {
    // A pipe can be read only once.
    if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return false;
    std::string start(inspect::capture_magic.size(), '\0');
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    return start == inspect::capture_magic;
}

const StoredBytes* CapturedResource::at(std::size_t steps_done) const {
    const auto later = std::ranges::upper_bound(versions, steps_done, {}, &Version::steps_done);
    return later == versions.begin() ? nullptr : &std::prev(later)->bytes;
}

bool CapturedResource::is_changed_by(std::size_t step) const { return at(step) != nullptr && at(step) != at(step + 1); }

}  // namespace texelink
