#pragma once

// How arrays get to kernels and back, from any device and with any strides, and in the order of their streams.
// All of it is for use inside Session::run().

#include <deque>

#include "array.hpp"
#include "texelink/tensor.hpp"

namespace texelink::python {

/// Packed memory with undefined contents, on the host or on the session's device.
Array allocate(Session& session, const TensorDesc& desc, int device);
/// Throws unless both have one shape and type. If either is not on the session's GPU, it has ended when this returns.
void copy(Session& session, const Array& from, const Array& to);

/// Notes that another library gets memory of ours, and makes its stream, if that is known, wait for our work so far.
void share(Session& session, const Array& array, std::optional<CUstream> stream);
/// Makes our next work wait for what other libraries have queued on an array.
void follow_others(Session& session, const Array& array);
/// Blocks until our work on a device has ended, and throws its fault.
void wait_for_own_work(Session& session, int device);

/// Throws unless each element can be written. `subject` begins the message, as in "out".
void require_writable(const Array& array, std::string_view subject);

/// The arrays of one pass.
class Exchange {
public:
    enum class Need : std::uint8_t { reads, writes, overwrites };

    explicit Exchange(Session& session) : session_(session) {}

    /// The array, or a copy of it on the session's device. It must outlive this object. `name` is for messages.
    const Tensor& strided(const Array& array, Need need, std::string name);
    /// The same, with no gaps and at a multiple of `alignment`.
    const Tensor& packed(const Array& array, Need need, std::string name, std::size_t alignment);
    /// Lists something else that the pass uses.
    void add(const Use& use) { uses_.push_back(use); }

    /// Runs the pass, and copies back. If an array is not on the session's GPU, all has ended when this returns.
    void compute(const FunctionRef<void(ComputePass&)>& record);

private:
    struct Entry {
        const Array* given;
        Need need;
        std::optional<Array> copy{};
        Tensor tensor{};
    };

    const Tensor& place(const Array& array, Need need, std::string name, bool is_fit);

    Session& session_;
    std::deque<Entry> entries_;
    std::vector<Use> uses_;
};

}  // namespace texelink::python
