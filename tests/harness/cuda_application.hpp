#pragma once

// The part of a test that stands for an application's own CUDA code.

#include <bit>
#include <thread>

#include "driver/connection.hpp"
#include "harness/rig.hpp"

namespace texelink::test {

/// While it lives, the rig's CUDA context is current on this thread. It has a stream of its own.
class CudaApplication {
public:
    explicit CudaApplication(Rig& rig)
        : cu(rig.options.cuda_loader),
          loader_(rig.options.cuda_loader ? rig.options.cuda_loader : driver::system_loader()),
          pushed_(cu, static_cast<CUcontext>(rig.context().cuda_context())) {
        cu.check(cu.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "cuStreamCreate");
    }
    CudaApplication(const CudaApplication&) = delete;
    CudaApplication& operator=(const CudaApplication&) = delete;
    ~CudaApplication() {
        finish();
        for (CUgraphExec graph : graphs_) find<PFN_cuGraphExecDestroy_v10000>("cuGraphExecDestroy")(graph);
        cu.cuStreamDestroy(stream);
    }

    const driver::Api cu;
    CUstream stream = nullptr;

    void finish() const {
        while (cu.cuStreamQuery(stream) == CUDA_ERROR_NOT_READY) std::this_thread::yield();
    }

    void begin_capture(CUstream on) const {
        const auto begin = find<PFN_cuStreamBeginCapture_v10010>("cuStreamBeginCapture_v2");
        cu.check(begin(on, CU_STREAM_CAPTURE_MODE_GLOBAL), "cuStreamBeginCapture");
    }

    /// Null if the capture was spoilt.
    CUgraphExec end_capture(CUstream on) {
        CUgraph graph = nullptr;
        if (cu.cuStreamEndCapture(on, &graph) != CUDA_SUCCESS) return nullptr;
        const auto instantiate = find<PFN_cuGraphInstantiateWithFlags_v11040>("cuGraphInstantiateWithFlags");
        cu.check(instantiate(&graphs_.emplace_back(), graph, 0), "cuGraphInstantiate");
        cu.cuGraphDestroy(graph);
        return graphs_.back();
    }

    CUresult launch(CUgraphExec graph, CUstream on) const {
        return find<PFN_cuGraphLaunch_v10000>("cuGraphLaunch")(graph, on);
    }

private:
    template <class Function>
    Function find(const char* symbol) const {
        return reinterpret_cast<Function>(loader_(symbol));
    }

    driver::Loader loader_;
    driver::Pushed pushed_;
    std::vector<CUgraphExec> graphs_;
};

/// An allocation of the application's: device memory on `cuda`, and host memory on `cpu`.
class Allocation {
public:
    Allocation(Rig& rig, std::span<const std::byte> contents) : host_(contents.begin(), contents.end()) {
        if (rig.target == Target::cpu) return;
        const driver::Api& cu = application_.emplace(rig).cu;
        cu.check(cu.cuMemAlloc(&device_, host_.size()), "cuMemAlloc");
        cu.check(cu.cuMemcpyHtoDAsync(device_, host_.data(), host_.size(), application_->stream), "the upload");
        application_->finish();
    }
    Allocation(const Allocation&) = delete;
    Allocation& operator=(const Allocation&) = delete;
    ~Allocation() {
        if (application_) application_->cu.cuMemFree(device_);
    }

    void* at(std::size_t offset = 0) { return application_ ? std::bit_cast<void*>(device_ + offset) : &host_[offset]; }

    /// For when no pass is using it.
    const std::vector<std::byte>& contents() {
        if (!application_) return host_;
        const driver::Api& cu = application_->cu;
        cu.check(cu.cuMemcpyDtoHAsync(host_.data(), device_, host_.size(), application_->stream), "the download");
        application_->finish();
        return host_;
    }

private:
    std::vector<std::byte> host_;
    std::optional<CudaApplication> application_;
    CUdeviceptr device_ = 0;
};

}  // namespace texelink::test
