// What python/tests/driver_double.py calls.

#include <fmt/ranges.h>

#include "double/driver.hpp"

namespace texelink::test {
namespace {

ContextOptions options;
std::string answer;

const char* as_lines(const std::vector<std::string>& lines) {
    answer = fmt::format("{}", fmt::join(lines, "\n"));
    return answer.c_str();
}

}  // namespace

extern "C" {

/// Of its GPUs, the last is the one that Vulkan has.
void double_start(int gpus, bool timeline_interop) {
    use_double(options);
    double_settings().gpus.assign(static_cast<std::size_t>(gpus), false);
    double_settings().gpus.back() = true;
    double_settings().timeline_interop = timeline_interop;
    double_settings().assemble = false;
}

PFN_vkGetInstanceProcAddr double_vulkan_loader() { return options.vulkan_loader; }
void* double_cuda_loader(const char* symbol) { return options.cuda_loader(symbol); }

void double_set_held(bool held) { double_hold(held); }
bool double_follows(CUstream later, CUstream earlier) { return double_is_behind(later, earlier); }

int double_calls(const char* name) {
    const std::scoped_lock lock(double_mutex());
    return double_settings().calls[name];
}

const char* double_finish() { return as_lines(double_report()); }
}

}  // namespace texelink::test
