#include "cpu/checks/trial.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <thread>

#include "cpu/texture/image_ops.hpp"

namespace texelink::cpu {
namespace {

constexpr unsigned word_cells = 32;
constexpr std::size_t page_bytes = 4096;
constexpr std::size_t most_bytes_kept = 128U << 20;

// Times a mask of cells, each gives the bits that an access sets.
constexpr std::uint64_t first_bit = 1;
constexpr std::uint64_t second_bit = 1ULL << word_cells;

/// Whether it is an atomic whose result nothing reads, and whose order among its like changes nothing.
bool commutes(const Op& op) {
    constexpr std::array kinds{Atomic::add, Atomic::min, Atomic::max, Atomic::bit_and, Atomic::bit_or, Atomic::bit_xor};
    return use_of(op) == MemoryUse::update && op.wanted == 0 && !op.type.is_float() &&
           std::ranges::count(kinds, op.atomic) != 0;
}

bool are_alike(const Op& a, const Op& b) {
    return a.atomic == b.atomic && a.type == b.type && a.formatted == b.formatted;
}

}  // namespace

std::size_t Claims::bucket_of(const std::uint64_t* word) const {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    std::size_t bucket = std::bit_cast<std::uintptr_t>(word) * golden_ratio >> (std::countl_zero(buckets_.size()) + 1);
    while (buckets_[bucket] != 0 && claims_[buckets_[bucket] - 1].word != word)
        bucket = (bucket + 1) & (buckets_.size() - 1);
    return bucket;
}

void Claims::add(std::uint64_t* word, std::uint64_t bits) {
    const std::size_t bucket = bucket_of(word);
    if (buckets_[bucket] != 0) {
        claims_[buckets_[bucket] - 1].bits |= bits;
        return;
    }
    claims_.push_back({word, bits, bucket});
    buckets_[bucket] = static_cast<std::uint32_t>(claims_.size());
    if (4 * claims_.size() <= buckets_.size()) return;
    buckets_.assign(2 * buckets_.size(), 0);
    for (std::uint32_t index = 0; index < claims_.size(); ++index) {
        claims_[index].bucket = bucket_of(claims_[index].word);
        buckets_[claims_[index].bucket] = index + 1;
    }
}

void Claims::clear() {
    for (const Claim& claim : claims_) buckets_[claim.bucket] = 0;
    claims_.clear();
}

Trial::Trial(const Program& program, const WatchedMemory& watched, TrialMemory& memory)
    : watched_(watched), memory_(memory), notes_(watched.spans().size()) {
    for (const BasicBlock& code : program.blocks) {
        for (const Op& op : code.ops) {
            if (commuting_ == nullptr && commutes(op) && op.space != ptx::Space::shared) commuting_ = &op;
        }
    }
    // Only the part that copies fill takes up real memory.
    std::size_t most_bytes = 0;
    for (const WatchedMemory::Span& span : watched.spans()) most_bytes += round_up(span.size, page_bytes);
    if (memory.size < most_bytes) memory = {std::make_unique_for_overwrite<std::byte[]>(most_bytes), most_bytes};
}

Trial::~Trial() {
    if (copied_bytes_ > most_bytes_kept) memory_ = {};
}

Claims& Trial::join() {
    const std::scoped_lock lock(mutex_);
    return claims_.emplace_back();
}

void Trial::begin_block(Claims& claims) {
    publish(claims);
    stop_if_in_conflict();
}

void Trial::stop_if_in_conflict() const {
    if (conflict_) throw std::runtime_error("the launch's blocks are not independent");
}

void Trial::access(Claims& claims, const Op& op, const WatchedMemory::Piece& piece, std::span<const Run> runs) {
    // Such a result is meant to come from another block, and this one may wait for it.
    if (op.strong && op.wanted != 0 && !runs.empty()) conflict_ = true;
    stop_if_in_conflict();

    const WatchedMemory::Span& span = watched_.spans()[piece.span];
    Notes& notes = notes_[piece.span];
    std::call_once(notes.made, [&] {
        const std::size_t words = (span.size >> span.cell_shift) / word_cells + 1;
        notes.copies = std::vector<std::atomic<std::byte*>>(divide_up(span.size, page_bytes));
        // calloc() leaves the pages of a large table alone until they are used.
        notes.words.reset(static_cast<std::uint64_t*>(std::calloc(words, sizeof(std::uint64_t))));
    });
    if (!notes.words) throw std::bad_alloc();

    const bool writes = use_of(op) != MemoryUse::read;
    std::uint64_t bits = first_bit;
    if (writes) {
        note_use(notes, notes.is_written);
        bits = commutes(op) && are_alike(op, *commuting_) ? second_bit : first_bit | second_bit;
    }
    for (const Run& run : runs) {
        const Range bytes{piece.start + run.bytes.begin, piece.start + run.bytes.end};
        for_each_word<word_cells>(bytes, span.cell_shift, [&](std::size_t word, std::uint64_t cells) {
            claims.add(&notes.words[word], cells * bits);
        });
        for (std::size_t page = bytes.begin / page_bytes; writes && page * page_bytes < bytes.end; ++page)
            keep_copy(span, notes, page);
    }
}

void Trial::fetch(const Op& op, Block& block) {
    for_each_handle(op, block, [&](std::size_t first, bool /*alone*/) {
        const TextureState& texture =
            bound(block.bindings->textures, "texture", ImageOperand::handle, op, block, first);
        if (const std::optional<std::size_t> span = watched_.span_of(texture.image->data))
            note_use(notes_[*span], notes_[*span].is_fetched);
    });
}

void Trial::note_use(Notes& notes, std::atomic<bool>& use) {
    if (use) return;
    use = true;
    if (notes.is_fetched && notes.is_written) conflict_ = true;
}

inline void Trial::keep_copy(const WatchedMemory::Span& span, Notes& notes, std::size_t page) {
    // The page's own address stands for a copy that another core is making.
    std::byte* const original = span.data + page * page_bytes;
    std::atomic<std::byte*>& copy = notes.copies[page];
    std::byte* none = nullptr;
    if (copy == nullptr && copy.compare_exchange_strong(none, original)) {
        std::byte* const fresh = &memory_.bytes[copied_bytes_.fetch_add(page_bytes)];
        std::memcpy(fresh, original, std::min(page_bytes, span.size - page * page_bytes));
        copy = fresh;
    }
    while (copy == original) std::this_thread::yield();
}

void Trial::publish(Claims& claims) {
    for (const Claims::Claim& claim : claims.all()) {
        const std::atomic_ref<std::uint64_t> word(*claim.word);
        std::uint64_t others = word.load();
        if ((claim.bits & ~others) != 0) others = word.fetch_or(claim.bits);
        if ((others & std::rotl(claim.bits, word_cells)) != 0) conflict_ = true;
    }
    claims.clear();
}

bool Trial::finish() {
    for (Claims& claims : claims_) publish(claims);
    return !conflict_;
}

// Only cells that the launch has changed are put back. What lies between the rows of wrapped memory is not its own.
void Trial::undo() {
    for (std::size_t index = 0; index < notes_.size(); ++index) {
        const WatchedMemory::Span& span = watched_.spans()[index];
        const Notes& notes = notes_[index];
        for (std::size_t page = 0; page < notes.copies.size(); ++page) {
            const std::byte* copy = notes.copies[page];
            const std::size_t start = page * page_bytes;
            for (std::size_t at = start; copy != nullptr && at < std::min(start + page_bytes, span.size); ++at) {
                const std::size_t cell = at >> span.cell_shift;
                const bool is_claimed = (notes.words[cell / word_cells] & second_bit << cell % word_cells) != 0;
                if (is_claimed && span.data[at] != copy[at - start]) span.data[at] = copy[at - start];
            }
        }
    }
}

}  // namespace texelink::cpu
