#pragma once

/// @file
/// Parameters that refer to what the caller wrote, as a string_view does, so that a call allocates nothing.

#include <functional>
#include <initializer_list>
#include <span>
#include <type_traits>

namespace texelink {

/// A list in braces, a vector, an array or a span. It refers to the list, so do not keep it.
template <class T>
class ListRef : public std::span<const T> {
public:
    using std::span<const T>::span;
    ListRef() = default;
    ListRef(std::span<const T> items) : std::span<const T>(items) {}  // NOLINT(google-explicit-constructor)
    ListRef(std::initializer_list<T> items) : std::span<const T>(items.begin(), items.size()) {}
};

template <class Signature>
class FunctionRef;

/// A lambda, or anything else that can be called. It refers to that, so do not keep it.
template <class Result, class... Arguments>
class FunctionRef<Result(Arguments...)> {
public:
    template <class Callable>
        requires(std::is_invocable_r_v<Result, Callable&, Arguments...> &&
                 !std::is_same_v<std::remove_cvref_t<Callable>, FunctionRef>)
    // NOLINTNEXTLINE(google-explicit-constructor, bugprone-forwarding-reference-overload)
    FunctionRef(Callable&& callable) : call_(std::ref(callable)) {}

    Result operator()(Arguments... arguments) const { return call_(std::forward<Arguments>(arguments)...); }

private:
    // The standard promises that this holds a reference_wrapper without allocating.
    std::function<Result(Arguments...)> call_;
};

}  // namespace texelink
