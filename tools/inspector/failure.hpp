#pragma once

#include <new>
#include <optional>

#include "texelink/error.hpp"

namespace texelink::inspector {

/// Gives a lack of memory, or a fault of the standard library, the same way out as any other failure.
template <class Action>
std::optional<Error> failure_of(Action action) {
    try {
        action();
        return std::nullopt;
    } catch (const Error& error) {
        return error;
    } catch (const std::bad_alloc&) {
        return Error(ErrorCode::out_of_memory, "out of memory");
    } catch (const std::exception& error) {
        return Error(ErrorCode::invalid_argument, error.what());
    }
}

}  // namespace texelink::inspector
