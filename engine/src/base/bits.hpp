#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace texelink {

template <class T>
constexpr T divide_up(T value, T step) {
    return (value + step - 1) / step;
}

template <class T>
constexpr T round_up(T value, T step) {
    return divide_up(value, step) * step;
}

template <class T>
T read_bytes(const std::byte* from) {
    T value;
    std::memcpy(&value, from, sizeof value);
    return value;
}

template <class T>
void write_bytes(std::byte* to, const T& value) {
    std::memcpy(to, &value, sizeof value);
}

constexpr std::uint64_t low_mask(unsigned bits) { return bits >= 64 ? ~0ULL : (1ULL << bits) - 1; }

/// The low `bits` (1 to 64) of a value as a signed number.
constexpr std::int64_t sign_extend(std::uint64_t value, unsigned bits) {
    return static_cast<std::int64_t>(value << (64 - bits)) >> (64 - bits);
}

}  // namespace texelink
