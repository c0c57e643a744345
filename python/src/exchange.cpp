#include "exchange.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/fail.hpp"
#include "strided.cuh"
#include "strided.ptx.hpp"

namespace texelink::python {
namespace {

std::size_t element_size(const Array& array) { return data_type_info(array.desc.type).size; }

bool is_aligned(const Array& array, std::size_t alignment) {
    return std::bit_cast<std::uintptr_t>(array.data) % alignment == 0;
}

/// The bytes from an array's lowest element to the end of its highest.
struct Span {
    explicit Span(const Array& array) : size(element_size(array)) {
        for (std::size_t axis = 0; axis < array.desc.shape.size(); ++axis) {
            const std::ptrdiff_t stride = array.desc.stride(axis);
            const std::size_t reach =
                (array.desc.shape[axis] - 1) * static_cast<std::size_t>(std::abs(stride)) * element_size(array);
            size += reach;
            if (stride < 0) before += reach;
        }
    }

    std::size_t size;
    std::size_t before = 0;  ///< Those below the element whose indices are all 0.
};

/// False only if each axis steps past all that the finer ones reach.
bool may_overlap_itself(const TensorDesc& desc) {
    if (desc.element_count() == 0 || desc.is_packed()) return false;
    std::vector<std::pair<std::size_t, std::size_t>> steps;
    for (std::size_t axis = 0; axis < desc.shape.size(); ++axis) {
        if (desc.shape[axis] > 1) steps.emplace_back(std::abs(desc.stride(axis)), desc.shape[axis]);
    }
    std::ranges::sort(steps);
    std::size_t reach = 0;
    for (const auto& [stride, count] : steps) {
        if (stride <= reach) return true;
        reach += stride * (count - 1);
    }
    return false;
}

/// Copies between two arrays of the host's, of one shape and type.
class HostCopy {
public:
    static void run(const Array& from, const Array& to) {
        const HostCopy copy(from, to);
        copy.walk(copy.axes_.size() - 1, from.data, to.data);
    }

private:
    HostCopy(const Array& from, const Array& to) : run_(element_size(from)) {
        const auto size = static_cast<std::ptrdiff_t>(run_);
        for (std::size_t axis = from.desc.shape.size(); axis-- > 0;) {
            const Axis next{from.desc.shape[axis], from.desc.stride(axis) * size, to.desc.stride(axis) * size};
            if (axes_.empty() && std::cmp_equal(next.from, run_) && next.to == next.from) {
                run_ *= next.count;
            } else if (next.count > 1) {
                axes_.push_back(next);
            }
        }
        if (axes_.empty()) axes_.push_back({1, 0, 0});
    }

    struct Axis {
        std::size_t count;
        std::ptrdiff_t from;
        std::ptrdiff_t to;
    };

    /// A size that the compiler knows makes each copy one move. 0 stands for any other.
    template <std::size_t Size>
    void copy_row(const std::byte* from, std::byte* to) const {
        const Axis axis = axes_[0];
        for (std::ptrdiff_t i = 0; std::cmp_less(i, axis.count); ++i)
            std::memmove(to + i * axis.to, from + i * axis.from, Size != 0 ? Size : run_);
    }

    // NOLINTNEXTLINE(misc-no-recursion): once for each axis.
    void walk(std::size_t depth, const std::byte* from, std::byte* to) const {
        if (depth > 0) {
            const Axis axis = axes_[depth];
            for (std::ptrdiff_t i = 0; std::cmp_less(i, axis.count); ++i)
                walk(depth - 1, from + i * axis.from, to + i * axis.to);
            return;
        }
        switch (run_) {
        case 1: copy_row<1>(from, to); break;
        case 2: copy_row<2>(from, to); break;
        case 4: copy_row<4>(from, to); break;
        default: copy_row<0>(from, to); break;
        }
    }

    std::size_t run_;         ///< The bytes that lie together on both sides.
    std::vector<Axis> axes_;  ///< The others, from the finest.
};

/// Makes other libraries' next work on an array wait for ours so far. Where their stream is not known, the host waits.
void let_others_follow(Session& session, const Array& array) {
    if (array.device == host) return;
    const Borrowers* borrowers = array.borrowers;
    Gpu& gpu = session.gpu(array.device);
    if (array.stream) {
        gpu.order(session.stream_on(array.device), *array.stream);
    } else if (borrowers != nullptr ? borrowers->elsewhere.load() : array.write_obstacle.empty()) {
        wait_for_own_work(session, array.device);
    } else if (borrowers != nullptr && borrowers->on_default_stream) {
        gpu.order(session.stream_on(array.device), CU_STREAM_LEGACY);
    }
}

Tensor wrap(Session& session, const Array& array, std::string name = {}) {
    return Tensor::wrap(session.context(), {.address = array.data, .owner = array.owner, .name = std::move(name)},
                        array.desc);
}

/// Neighbouring axes that lie together on both sides become one.
Walk walk_of(const Array& from, const Array& to) {
    const auto size = static_cast<long long>(element_size(from));
    Walk walk{};
    walk.count = static_cast<unsigned>(from.desc.element_count());
    walk.element_size = static_cast<unsigned>(size);
    const std::span from_steps(walk.from_steps);
    const std::span to_steps(walk.to_steps);
    const std::span lengths(walk.lengths);
    std::size_t used = 0;
    for (std::size_t axis = from.desc.shape.size(); axis-- > 0;) {
        const auto length = static_cast<unsigned>(from.desc.shape[axis]);
        const long long from_step = from.desc.stride(axis) * size;
        const long long to_step = to.desc.stride(axis) * size;
        if (length == 1) continue;
        if (used > 0 && from_step == from_steps[used - 1] * lengths[used - 1] &&
            to_step == to_steps[used - 1] * lengths[used - 1]) {
            lengths[used - 1] *= length;
            continue;
        }
        if (used == Walk::most_axes)
            fail(ErrorCode::invalid_argument, "the tensor has over {} axes with gaps; make it contiguous", used);
        from_steps[used] = from_step;
        to_steps[used] = to_step;
        lengths[used] = length;
        ++used;
    }
    walk.axes = static_cast<int>(used);
    return walk;
}

void copy_on_own_gpu(Session& session, const Array& from, const Array& to) {
    const Tensor source = wrap(session, from);
    const Tensor target = wrap(session, to);
    const Walk walk = walk_of(from, to);
    Kernel& kernel = session.copy_kernel();
    if (!kernel) kernel = session.context().load_module(strided_ptx, "strided.cu").kernel();
    follow_others(session, from);
    follow_others(session, to);
    session.context().compute({reads(source), writes(target)}, [&](ComputePass& pass) {
        constexpr Dim3 row{256};
        pass.launch(kernel, covering(Extent{walk.count}, row), source.pointer(), target.pointer(), walk);
    });
    let_others_follow(session, from);
    let_others_follow(session, to);
}

/// Host memory that is laid out as a GPU's array is, gaps and all.
class Mirror {
public:
    /// `in_place` is an array of the host's, which serves as the mirror if it has the same layout.
    Mirror(Session& session, const Array& remote, const Array& in_place)
        : session_(session), remote_(remote), span_(remote), array_(in_place) {
        follow_others(session, remote);
        wait_for_own_work(session, remote.device);
        if (remote.desc.is_packed() && in_place.desc.is_packed()) return;
        array_ = allocate(session, {DataType::u8, {span_.size}}, host);
        array_.data += span_.before;
        array_.desc = remote.desc;
    }

    [[nodiscard]] const Array& array() const { return array_; }
    void download() const {
        session_.gpu(remote_.device).download(first(array_), first(remote_), span_.size, stream());
    }
    void upload() const { session_.gpu(remote_.device).upload(first(remote_), first(array_), span_.size, stream()); }

private:
    [[nodiscard]] std::byte* first(const Array& array) const { return array.data - span_.before; }
    [[nodiscard]] CUstream stream() const { return session_.stream_on(remote_.device); }

    Session& session_;
    const Array& remote_;
    Span span_;
    Array array_;
};

void download(Session& session, const Array& from, const Array& to) {
    const Mirror mirror(session, from, to);
    mirror.download();
    if (mirror.array().data != to.data) HostCopy::run(mirror.array(), to);
}

void upload(Session& session, const Array& from, const Array& to) {
    const Mirror mirror(session, to, from);
    // The gaps keep what they hold.
    if (!to.desc.is_packed()) mirror.download();
    if (mirror.array().data != from.data) HostCopy::run(from, mirror.array());
    mirror.upload();
}

/// Where a copy between two arrays must stop on its way, if anywhere.
std::optional<int> stop_between(const Session& session, const Array& from, const Array& to) {
    const auto is_ours = [&](const Array& array) { return array.device != host && array.device == session.device(); };
    if (is_ours(from) && is_ours(to)) return std::nullopt;
    if ((is_ours(from) && !from.desc.is_packed()) || (is_ours(to) && !to.desc.is_packed())) return session.device();
    if (from.device != host && to.device != host) return host;
    return std::nullopt;
}

}  // namespace

Array allocate(Session& session, const TensorDesc& desc, int device) {
    Array array{.device = device, .desc = {desc.type, desc.shape}};
    const std::size_t size = array.desc.packed_size();
    if (device != host) {
        const std::shared_ptr<Pool::Block> block = session.pool().take(size);
        array.data = block->address;
        array.borrowers = &block->borrowers;
        array.owner = block;
        return array;
    }
    const std::shared_ptr<std::byte> memory = session.host_pool().take(size);
    array.data = memory.get();
    array.owner = memory;
    return array;
}

// NOLINTNEXTLINE(misc-no-recursion): a copy makes two stops at most.
void copy(Session& session, const Array& from, const Array& to) {
    if (from.desc.type != to.desc.type || from.desc.shape != to.desc.shape) {
        fail(ErrorCode::invalid_argument, "a {} tensor of shape ({}) cannot be copied into a {} one of shape ({})",
             name_of(from.desc.type), fmt::join(from.desc.shape, ", "), name_of(to.desc.type),
             fmt::join(to.desc.shape, ", "));
    }
    if (from.desc.element_count() == 0) return;
    if (const std::optional<int> device = stop_between(session, from, to)) {
        const Array stop = allocate(session, from.desc, *device);
        copy(session, from, stop);
        copy(session, stop, to);
    } else if (from.device != host && to.device != host) {
        copy_on_own_gpu(session, from, to);
    } else if (from.device != host) {
        download(session, from, to);
    } else if (to.device != host) {
        upload(session, from, to);
    } else {
        HostCopy::run(from, to);
    }
}

void share(Session& session, const Array& array, std::optional<CUstream> stream) {
    if (array.borrowers == nullptr) return;
    (stream == CU_STREAM_LEGACY ? array.borrowers->on_default_stream : array.borrowers->elsewhere) = true;
    if (stream) session.gpu(array.device).order(session.stream_on(array.device), *stream);
}

void follow_others(Session& session, const Array& array) {
    if (array.device == host) return;
    Gpu& gpu = session.gpu(array.device);
    if (array.stream) gpu.order(*array.stream, session.stream_on(array.device));
    if (array.borrowers == nullptr) return;
    if (array.borrowers->elsewhere) {
        wait_for_own_work(session, array.device);
        gpu.wait_for_all();
    } else if (array.borrowers->on_default_stream) {
        gpu.order(CU_STREAM_LEGACY, session.stream_on(array.device));
    }
}

void wait_for_own_work(Session& session, int device) {
    // The context's own wait has a time-out, and names the kernels of a fault.
    if (device == session.device()) session.context().wait();
    if (device != host) session.gpu(device).wait(session.stream_on(device));
}

void require_writable(const Array& array, std::string_view subject) {
    if (!array.write_obstacle.empty())
        fail(ErrorCode::invalid_argument, "{} would be written, but it {}", subject, array.write_obstacle);
    if (may_overlap_itself(array.desc)) {
        fail(ErrorCode::invalid_argument,
             "{} would be written, but its elements share memory, as after expand() or broadcast_to()", subject);
    }
}

const Tensor& Exchange::strided(const Array& array, Need need, std::string name) {
    return place(array, need, std::move(name), is_aligned(array, element_size(array)));
}

const Tensor& Exchange::packed(const Array& array, Need need, std::string name, std::size_t alignment) {
    const bool is_fit = array.desc.is_packed() && is_aligned(array, std::max(alignment, element_size(array)));
    return place(array, need, std::move(name), is_fit);
}

const Tensor& Exchange::place(const Array& array, Need need, std::string name, bool is_fit) {
    if (need != Need::reads) require_writable(array, name);
    Entry entry{&array, need};
    if (!is_fit || array.device != session_.device()) {
        // An array that is given twice must stay one piece of memory.
        const auto twin = std::ranges::find_if(entries_, [&](const Entry& other) {
            return other.copy && other.given->data == array.data && other.given->device == array.device &&
                   other.given->desc == array.desc;
        });
        entry.copy = twin != entries_.end() ? twin->copy : allocate(session_, array.desc, session_.device());
        if (twin == entries_.end() && need != Need::overwrites) copy(session_, array, *entry.copy);
    }
    entry.tensor = wrap(session_, entry.copy ? *entry.copy : array, std::move(name));
    const Tensor& tensor = entries_.emplace_back(std::move(entry)).tensor;
    uses_.push_back(need == Need::reads ? reads(tensor) : writes(tensor));
    return tensor;
}

void Exchange::compute(const FunctionRef<void(ComputePass&)>& record) {
    // Most arrays of a launch have one stream.
    const auto for_each_stream = [&](void (*order)(Session&, const Array&)) {
        std::optional<CUstream> last;
        for (const Entry& entry : entries_) {
            if (entry.copy || (last && entry.given->stream == last)) continue;
            order(session_, *entry.given);
            last = entry.given->stream;
        }
    };
    for_each_stream(follow_others);
    session_.context().compute(uses_, record);
    for_each_stream(let_others_follow);

    bool must_end = false;
    for (const Entry& entry : entries_) {
        if (entry.copy && entry.need != Need::reads) copy(session_, *entry.copy, *entry.given);
        must_end |= entry.given->device != session_.device();
    }
    if (must_end) wait_for_own_work(session_, session_.device());
}

}  // namespace texelink::python
