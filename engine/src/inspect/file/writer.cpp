#include "inspect/file/writer.hpp"

#include "inspect/file/pass_record.hpp"

namespace texelink::inspect {

CaptureWriter::CaptureWriter(const std::filesystem::path& path) : file_(path) { file_.write(0, encode(header_)); }

std::uint64_t CaptureWriter::add_block(std::span<const std::byte> block) {
    const std::uint64_t offset = header_.length;
    file_.write(offset, head_of(block));
    file_.write(offset + block_head_bytes, block);
    header_.length += block_head_bytes + block.size();
    return offset;
}

void CaptureWriter::add_pass(CapturedPass pass) {
    header_.last_pass = add_block(encode(PassRecord{header_.last_pass, std::move(pass)}));
}

// The header is one small write, which the end of a process cannot divide.
void CaptureWriter::commit() {
    file_.write(0, encode(header_));
    file_.publish();
}

}  // namespace texelink::inspect
