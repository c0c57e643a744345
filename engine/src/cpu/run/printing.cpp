#include "cpu/run/printing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "base/bits.hpp"
#include "cpu/simd/ops.hpp"

namespace texelink::cpu {
namespace {

/// One thread's view of memory, through generic addresses.
class Reader {
public:
    Reader(const Op& op, const Block& block, std::size_t lane)
        : access_{.instruction = op.instruction}, block_(block), lane_(lane) {}

    /// Of 1 or 4 bytes.
    std::uint32_t read(std::uint64_t address, std::uint8_t bytes) {
        access_.element_bytes = bytes;
        std::uint32_t value = 0;
        std::memcpy(&value, locate(access_, block_, lane_, address, false).data, bytes);
        return value;
    }

    std::string text(std::uint64_t address, std::size_t most = max_printed_bytes) {
        if (address == 0) return "(null)";
        std::string result;
        while (result.size() < most) {
            const auto letter = static_cast<char>(read(address + result.size(), 1));
            if (letter == '\0') break;
            result += letter;
        }
        return result;
    }

private:
    Op access_;
    const Block& block_;
    std::size_t lane_;
};

/// Formats as the C library does, with each argument at the next multiple of its size.
class Formatter {
public:
    Formatter(Reader& reader, std::uint64_t arguments) : reader_(reader), next_(arguments) {}

    std::uint32_t count = 0;

    std::string run(std::string_view format) {
        std::string result;
        for (rest_ = format; !rest_.empty();) {
            const std::string_view start = rest_;
            rest_.remove_prefix(1);
            const std::optional<std::string> converted = start[0] == '%' ? conversion() : std::nullopt;
            result += converted.value_or(std::string(start.substr(0, start.size() - rest_.size())));
        }
        return result;
    }

private:
    std::string_view take_while(std::string_view set) {
        const std::string_view taken = rest_.substr(0, rest_.find_first_not_of(set));
        rest_.remove_prefix(taken.size());
        return taken;
    }

    bool take(char letter) {
        if (!rest_.starts_with(letter)) return false;
        rest_.remove_prefix(1);
        return true;
    }

    std::uint64_t argument(std::uint64_t bytes) {
        const std::uint64_t at = round_up(next_, bytes);
        next_ = at + bytes;
        ++count;
        const std::uint64_t low = reader_.read(at, 4);
        const std::uint64_t high = bytes == 8 ? reader_.read(at + 4, 4) : 0;
        return high << 32 | low;
    }

    int number() {
        constexpr int widest = 4096;
        if (take('*')) return std::clamp(static_cast<int>(argument(4)), -widest, widest);
        int value = 0;
        for (const char digit : take_while("0123456789")) value = std::min(10 * value + digit - '0', widest);
        return value;
    }

    /// Empty for what is no conversion, which is printed as it stands.
    std::optional<std::string> conversion() {
        const std::string flags(take_while("-+ #0"));
        const int width = number();
        const int precision = take('.') ? number() : -1;
        const std::string_view size = take_while("hlzjt");
        const char type = rest_.empty() ? '\0' : rest_[0];
        rest_.remove_prefix(rest_.empty() ? 0 : 1);
        const auto with = [&](std::string_view length, char letter, auto value) {
            const std::string spec = fmt::format("%{}*.*{}{}", flags, length, letter);
            const int needed = std::snprintf(nullptr, 0, spec.c_str(), width, precision, value);
            std::string text(static_cast<std::size_t>(std::max(needed, 0)), '\0');
            if (std::snprintf(text.data(), text.size() + 1, spec.c_str(), width, precision, value) < 0) text.clear();
            return text;
        };
        const auto among = [&](std::string_view types) { return types.find(type) != std::string_view::npos; };
        const auto padded = [&](const std::string& text) {
            const bool left = width < 0 || flags.find('-') != std::string::npos;
            const int missing = std::abs(width) - static_cast<int>(text.size());
            const std::string pad(static_cast<std::size_t>(std::max(missing, 0)), ' ');
            return left ? text + pad : pad + text;
        };
        if (type == '%') return "%";
        if (type == 'c') return padded({static_cast<char>(argument(4))});
        if (type == 'p') return padded(fmt::format("0x{:x}", argument(8)));
        if (type == 's')
            return padded(
                reader_.text(argument(8), precision < 0 ? max_printed_bytes : static_cast<std::size_t>(precision)));
        if (among("eEfFgGaA")) return with("", type, std::bit_cast<double>(argument(8)));
        if (!among("diouxX")) return std::nullopt;
        if (size.find_first_not_of('h') != std::string_view::npos)
            return with("ll", type, static_cast<long long>(argument(8)));
        return with(size.substr(0, 2), type, static_cast<int>(argument(4)));
    }

    Reader& reader_;
    std::uint64_t next_;
    std::string_view rest_;
};

}  // namespace

void print(const Op& op, Block& block) {
    Register& result = block.out(op, 0);
    result.index_mask = varying;
    block.for_active([&](std::size_t lane) {
        Reader reader(op, block, lane);
        Formatter formatter(reader, block.wide(op, 2, lane));
        const std::string text = formatter.run(reader.text(block.wide(op, 0, lane)));
        if (block.printed.size() <= max_printed_bytes) block.printed += text;
        result.lanes[lane] = formatter.count;
    });
}

void fail_assertion(const Op& op, Block& block) {
    const std::size_t lane = block.first;
    Reader reader(op, block, lane);
    block.fault(op.instruction, lane,
                fmt::format("the assertion `{}` failed, at {}:{}", reader.text(block.wide(op, 0, lane)),
                            reader.text(block.wide(op, 2, lane)), block.in(op, 4)[lane]));
}

}  // namespace texelink::cpu
