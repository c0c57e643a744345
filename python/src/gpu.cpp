#include "gpu.hpp"

#include <algorithm>
#include <bit>

#include "base/bits.hpp"
#include "base/fail.hpp"
#include "base/interrupt_check.hpp"

namespace texelink::python {
namespace {

// What a pool keeps at most. It settles at half of either.
constexpr std::size_t most_spare_bytes = 512U << 20;
constexpr std::size_t most_spares = 128;

CUdevice device_at(const driver::Api& api, int ordinal) {
    CUdevice device = 0;
    api.check(api.cuDeviceGet(&device, ordinal), fmt::format("looking for CUDA device {}", ordinal));
    return device;
}

CUdeviceptr on_device(const std::byte* address) { return std::bit_cast<CUdeviceptr>(address); }

}  // namespace

Gpu::Gpu(const driver::Loader& loader, int ordinal) : Gpu(driver::Api(loader), ordinal) {
    synchronize_ = reinterpret_cast<PFN_cuCtxSynchronize_v2000>(loader("cuCtxSynchronize"));
    if (synchronize_ == nullptr) fail(ErrorCode::device_missing, "the NVIDIA driver lacks cuCtxSynchronize");
}

Gpu::Gpu(const driver::Api& api, int ordinal)
    : primary_(api, device_at(api, ordinal)),
      connection_(api, {.context = primary_.get(), .stream = CU_STREAM_LEGACY}, {}),
      cu_(connection_.cu),
      cleanup_(connection_) {
    const driver::Current current(connection_);
    cu_.check(cu_.cuEventCreate(&between_streams_, CU_EVENT_DISABLE_TIMING), "cuEventCreate");
    cleanup_.add(cu_.cuEventDestroy, between_streams_);
}

void Gpu::order(CUstream first, CUstream then) {
    if (first == then) return;
    if (connection_.is_capturing(first) || connection_.is_capturing(then))
        fail(ErrorCode::unsupported, "texelink's work cannot be captured into a CUDA graph; do it outside the capture");
    const driver::Current current(connection_);
    cu_.check(cu_.cuEventRecord(between_streams_, first), "cuEventRecord");
    cu_.check(cu_.cuStreamWaitEvent(then, between_streams_, 0), "cuStreamWaitEvent");
}

void Gpu::wait(CUstream stream) const {
    while (!connection_.poll([&] { return cu_.cuStreamQuery(stream); }, InterruptCheck::period)) {
        if (InterruptCheck::wants_interrupt()) InterruptCheck::end_wait();
    }
}

void Gpu::wait_for_all() const {
    const driver::Current current(connection_);
    cu_.check(synchronize_(), "cuCtxSynchronize");
}

bool Gpu::is_idle(CUstream stream) const noexcept {
    try {
        return connection_.poll([&] { return cu_.cuStreamQuery(stream); }, {});
    } catch (const Error&) {
        return true;  // A fault ends all work.
    }
}

// A copy with pageable memory blocks where Ctrl-C cannot reach, so the stream is waited for first.
void Gpu::upload(std::byte* to, const std::byte* from, std::size_t size, CUstream stream) const {
    wait(stream);
    const driver::Current current(connection_);
    cu_.check(cu_.cuMemcpyHtoDAsync(on_device(to), from, size, stream), "cuMemcpyHtoDAsync");
    connection_.poll([&] { return cu_.cuStreamQuery(stream); }, std::chrono::years(1));
}

void Gpu::download(std::byte* to, const std::byte* from, std::size_t size, CUstream stream) const {
    wait(stream);
    const driver::Current current(connection_);
    cu_.check(cu_.cuMemcpyDtoHAsync(to, on_device(from), size, stream), "cuMemcpyDtoHAsync");
    connection_.poll([&] { return cu_.cuStreamQuery(stream); }, std::chrono::years(1));
}

std::byte* Gpu::allocate(std::size_t size) const {
    const driver::Current current(connection_);
    CUdeviceptr address = 0;
    cu_.check(cu_.cuMemAlloc(&address, size), fmt::format("allocating a tensor of {} bytes", size));
    return std::bit_cast<std::byte*>(address);
}

void Gpu::free(std::byte* address) const noexcept {
    if (is_abandoned_) return;
    try {
        const driver::Current current(connection_);
        synchronize_();
        cu_.cuMemFree(on_device(address));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the driver has shut down, and freed everything.
    }
}

int Gpu::ordinal_at(const std::byte* address) const {
    const driver::Current current(connection_);
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL;
    int ordinal = 0;
    void* answer = &ordinal;
    cu_.check(cu_.cuPointerGetAttributes(1, &attribute, &answer, on_device(address)), "cuPointerGetAttributes");
    if (ordinal < 0) fail(ErrorCode::invalid_argument, "{} is not an address on any GPU", fmt::ptr(address));
    return ordinal;
}

Pool::~Pool() {
    for (const Spare& spare : spares_) gpu_->free(spare.address);
}

std::shared_ptr<Pool::Block> Pool::take(std::size_t size) {
    constexpr std::size_t granule = 512;
    auto block = std::make_unique<Block>();
    block->size = round_up(std::max<std::size_t>(size, 1), granule);
    block->address = find_memory(block->size);
    return {block.release(), [pool = weak_from_this(), gpu = gpu_](Block* gone) {
                const std::unique_ptr<Block> owned(gone);
                const std::shared_ptr<Pool> home = pool.lock();
                if (!home || !home->keep({gone->address, gone->size, gone->borrowers.any()})) gpu->free(gone->address);
            }};
}

std::byte* Pool::find_memory(std::size_t size) {
    if (std::byte* found = reuse(size)) return found;
    if (is_worth_settling(size)) settle();
    if (std::byte* found = reuse(size)) return found;
    try {
        return gpu_->allocate(size);
    } catch (const Error& error) {
        if (error.code() != ErrorCode::out_of_memory) throw;
    }
    // The second time frees what the first made fit.
    settle();
    settle();
    return gpu_->allocate(size);
}

std::byte* Pool::reuse(std::size_t size) {
    const std::scoped_lock lock(mutex_);
    const auto fits = [&](const Spare& spare) { return spare.size == size && !spare.may_be_in_use; };
    const auto found = std::ranges::find_if(spares_, fits);
    if (found == spares_.end()) return nullptr;
    std::byte* address = found->address;
    spare_bytes_ -= size;
    spares_.erase(found);
    return address;
}

bool Pool::keep(const Spare& spare) noexcept {
    const std::scoped_lock lock(mutex_);
    if (spares_.size() == most_spares || spare_bytes_ + spare.size > most_spare_bytes) return false;
    spares_.push_back(spare);
    spare_bytes_ += spare.size;
    return true;
}

bool Pool::is_worth_settling(std::size_t wanted) {
    const std::scoped_lock lock(mutex_);
    return !spares_.empty() && (spares_.size() >= most_spares / 2 || spare_bytes_ + wanted > most_spare_bytes / 2);
}

// Only this thread takes spares away, and others add theirs at the end. Those may have come after the wait.
void Pool::settle() {
    std::unique_lock lock(mutex_);
    const std::size_t before_wait = spares_.size();
    lock.unlock();
    gpu_->wait(stream_);
    gpu_->wait_for_all();

    std::vector<std::byte*> unwanted;
    lock.lock();
    for (Spare& spare : std::span(spares_).first(before_wait)) {
        if (!spare.may_be_in_use) {
            unwanted.push_back(std::exchange(spare.address, nullptr));
            spare_bytes_ -= spare.size;
        }
        spare.may_be_in_use = false;
    }
    std::erase_if(spares_, [](const Spare& spare) { return spare.address == nullptr; });
    lock.unlock();
    for (std::byte* address : unwanted) gpu_->free(address);
}

}  // namespace texelink::python
