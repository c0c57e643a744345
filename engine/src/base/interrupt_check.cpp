#include "base/interrupt_check.hpp"

#include "texelink/error.hpp"

namespace texelink {
namespace {

thread_local InterruptCheck* innermost = nullptr;

}  // namespace

InterruptCheck::InterruptCheck() : outer_(innermost) { innermost = this; }
InterruptCheck::~InterruptCheck() { innermost = outer_; }

bool InterruptCheck::is_present() { return innermost != nullptr; }
bool InterruptCheck::wants_interrupt() { return innermost != nullptr && innermost->ask(); }
void InterruptCheck::end_wait() { throw Error(ErrorCode::timeout, "the wait was interrupted; the work runs on"); }

}  // namespace texelink
