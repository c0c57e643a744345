#include "cpu/checks/global_check.hpp"

#include <hwy/base.h>

namespace texelink::cpu {
namespace {

bool is_timeout(const std::exception_ptr& fault) {
    try {
        std::rethrow_exception(fault);
    } catch (const Error& error) {
        return error.code() == ErrorCode::timeout;
    } catch (const std::exception&) {
        return false;
    }
}

}  // namespace

void GlobalCheck::begin(const Program& program, const Bindings& bindings, std::span<const std::byte> arguments) {
    end();
    program_ = &program;
    bindings_ = &bindings;
    arguments_ = arguments;
    watched_ = WatchedMemory(program, bindings);
    // In a trial a racy kernel really races, which ThreadSanitizer would report first.
    if constexpr (HWY_IS_TSAN != 0) {
        races_.emplace(program, bindings, arguments, watched_);
    } else {
        trial_.emplace(program, watched_, memory_);
    }
}

bool GlobalCheck::start_over(const std::exception_ptr& fault) {
    if (!trial_) return false;
    const bool independent = trial_->finish();
    if (independent && (!fault || is_timeout(fault))) return false;
    trial_->undo();
    trial_.reset();
    races_.emplace(*program_, *bindings_, arguments_, watched_);
    return true;
}

void GlobalCheck::end() {
    trial_.reset();
    races_.reset();
}

}  // namespace texelink::cpu
