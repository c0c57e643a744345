#pragma once

#include <memory>

namespace texelink::detail {

class Core;
struct Access;

/// Frees `object` once the work submitted so far has ended.
void retire(Core& core, std::shared_ptr<void> object) noexcept;
[[noreturn]] void throw_empty();

/// The base of the move-only owners. It keeps the context alive, so owners may be destroyed in any order.
template <class State>
class Owner {
public:
    Owner() = default;
    Owner(const Owner&) = delete;
    Owner(Owner&&) noexcept = default;
    Owner& operator=(const Owner&) = delete;
    Owner& operator=(Owner&& other) noexcept {
        Owner old(std::move(other));
        core_.swap(old.core_);
        state_.swap(old.state_);
        return *this;
    }
    ~Owner() {
        if (state_) retire(*core_, std::move(state_));
    }

    /// False when default-constructed or moved from. Anything else on such an object throws.
    explicit operator bool() const { return state_ != nullptr; }

protected:
    [[nodiscard]] State& state() const {
        if (!state_) throw_empty();
        return *state_;
    }

private:
    friend struct Access;

    std::shared_ptr<Core> core_;
    std::shared_ptr<State> state_;
};

}  // namespace texelink::detail
