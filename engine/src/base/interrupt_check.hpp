#pragma once

#include <chrono>

namespace texelink {

/// While it lives, this thread's long waits ask it whether to give up. That is how a language's runtime gets to run
/// its signal handlers. Work that can be stopped is then stopped, as by Context::interrupt(); other work runs on, and
/// only the wait ends. Either way the call throws ErrorCode::timeout.
class InterruptCheck {
public:
    /// How long a wait goes between two questions.
    static constexpr std::chrono::milliseconds period{20};

    InterruptCheck(const InterruptCheck&) = delete;
    InterruptCheck& operator=(const InterruptCheck&) = delete;

    [[nodiscard]] static bool is_present();
    /// Asks this thread's check, if it has one.
    [[nodiscard]] static bool wants_interrupt();
    /// For a wait that has been given up.
    [[noreturn]] static void end_wait();

protected:
    InterruptCheck();
    virtual ~InterruptCheck();

    /// It must not call the context that is waiting.
    virtual bool ask() = 0;

private:
    InterruptCheck* outer_;
};

}  // namespace texelink
