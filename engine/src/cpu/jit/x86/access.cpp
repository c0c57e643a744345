// Reads and writes. Where a vector's lanes lie together they take one access, and otherwise one each. The CPU's gather
// is not used: it is no quicker, and on some models much slower.

#include "cpu/jit/x86/assembler.hpp"

namespace texelink::cpu::jit::x86 {
namespace {

// A window's memory has a vector, and then a pointer. If the pointer is null, the vector has each lane's offset.
// Otherwise all lanes lie just after the pointer, and the vector has the indices that put each in its place.
constexpr std::uint32_t pointer_in_window = vector_bytes;
constexpr std::uint32_t half_bytes = vector_bytes / 2;

/// Neighbouring blocks mostly go on along the same rows, too many of them for the CPU's own prefetcher.
void prefetch_ahead(Assembler& code, const RegExp& address, std::uint32_t bytes_per_lane) {
    constexpr std::uint32_t line = 64;
    const std::uint32_t ahead = 32 * std::max(bytes_per_lane, 4U);
    for (std::uint32_t at = 0; at < vector_lanes * bytes_per_lane; at += line)
        code.prefetcht0(code.ptr[address + ahead + at]);
}

/// The lanes whose runs form one part, in order.
std::vector<std::uint32_t> lanes_of_part(std::uint32_t bytes, std::uint32_t part) {
    if (bytes == 16) return {part, part + 4};
    if (bytes == 8) return {2 * part, 2 * part + 1, 2 * part + 4, 2 * part + 5};
    return {0, 1, 2, 3, 4, 5, 6, 7};
}

/// From rdx plus each offset.
void gather(Assembler& code, std::uint32_t bytes, std::uint32_t part, const RegExp& offsets, const Ymm& to) {
    const std::vector<std::uint32_t> lanes = lanes_of_part(bytes, part);
    const auto words = static_cast<std::uint32_t>(vector_lanes / lanes.size());
    for (std::uint32_t i = 0; i < lanes.size(); ++i) {
        const Ymm& into = i == 0 ? to : code.spare;
        const Xbyak::Address from = code.ptr[code.rdx + code.rax];
        code.mov(code.eax, code.dword[offsets + 4 * lanes[i]]);
        switch (bytes) {
        case 1: code.vpbroadcastb(into, from); break;
        case 2: code.vpbroadcastw(into, from); break;
        case 4: code.vpbroadcastd(into, from); break;
        case 8: code.vpbroadcastq(into, from); break;
        default: code.vbroadcasti128(into, from);
        }
        if (i > 0) code.vpblendd(to, to, into, static_cast<std::uint8_t>(((1U << words) - 1) << words * i));
    }
}

/// To rsi plus each offset, for the lanes in edx. The offsets and then the parts are at the start of the workspace.
void scatter(Assembler& code, std::uint32_t bytes) {
    for (std::uint32_t lane = 0; lane < vector_lanes; ++lane) {
        const std::uint32_t run = std::max(bytes, 4U);
        const std::uint32_t per_half = half_bytes / run;
        const std::uint32_t part = lane % 4 / per_half;
        const RegExp data =
            code.workspace + vector_bytes * (1 + part) + half_bytes * (lane / 4) + run * (lane % per_half);
        const Xbyak::Address to = code.ptr[code.rsi + code.rax];
        Label& skipped = code.new_label();
        code.test(code.dl, 1U << lane);
        code.jz(skipped, Assembler::T_SHORT);
        code.mov(code.eax, code.dword[code.workspace + 4 * lane]);
        if (bytes == 16) {
            code.vmovdqa(low_half(code.spare), code.ptr[data]);
            code.vmovdqu(to, low_half(code.spare));
        } else {
            const Xbyak::Reg sized = code.r14.changeBit(static_cast<int>(8 * bytes));
            code.mov(code.r14.changeBit(static_cast<int>(8 * run)), code.ptr[data]);
            code.mov(to, sized);
        }
        code.L(skipped);
    }
    code.ret();
}

}  // namespace

void open_window(Assembler& code, const Node& node, const Ymm& offsets, const RegExp& last, const RegExp& window) {
    code.vmovd(code.eax, low_half(offsets));
    code.mov(code.rdx, code.ptr[code.sites + node.number]);
    code.add(code.rdx, code.rax);
    prefetch_ahead(code, code.rdx, node.bytes);
    const auto keep_offsets = [&code, offsets, last, window] {
        code.vpminud(code.spare, offsets, code.ptr[last]);
        code.vmovdqa(code.ptr[window], code.spare);
    };
    if (node.bytes > 4) {
        keep_offsets();
        return;
    }

    Label& done = code.new_label();
    Label& apart = code.aside([&code, &done, keep_offsets, window] {
        keep_offsets();
        code.xor_(code.edx, code.edx);
        code.jmp(done);
    });
    const std::uint32_t reach = (node.bytes == 4 ? vector_bytes : half_bytes) - node.bytes;
    code.mov(code.esi, code.dword[last]);
    code.add(code.rax, reach);
    code.cmp(code.rax, code.rsi);
    code.ja(apart);
    code.vpbroadcastd(code.spare, low_half(offsets));
    code.vpsubd(code.spare, offsets, code.spare);
    if (node.bytes == 4) {
        code.vptest(code.spare, code.ptr[code.constant(~reach)]);
        code.jnz(apart);
        code.vpsrld(code.spare, code.spare, 2);
    } else {
        code.vpaddd(code.other_spare, code.spare, code.ptr[code.constant(node.bytes - 1U)]);
        code.vpor(code.spare, code.spare, code.other_spare);
        code.vptest(code.spare, code.ptr[code.constant(~(half_bytes - 1))]);
        code.jnz(apart);
        // The lowest byte of each lane takes the run's first, and the next its last.
        code.vpslld(code.spare, code.other_spare, 8);
        code.vpaddd(code.spare, code.spare, code.other_spare);
        code.vpsubd(code.spare, code.spare, code.ptr[code.constant(node.bytes - 1U)]);
    }
    code.vmovdqa(code.ptr[window], code.spare);
    code.L(done);
    code.mov(code.ptr[window + pointer_in_window], code.rdx);
}

void read_window(Assembler& code, const Node& node, std::uint32_t pointer, const RegExp& window, std::uint32_t distance,
                 const std::optional<RegExp>& distance_at, const Ymm& to) {
    const auto add_distance = [&code, distance_at] {
        if (!distance_at) return;
        code.mov(code.eax, code.dword[*distance_at]);
        code.add(code.rdx, code.rax);
    };
    const auto find_start = [&code, add_distance, pointer, distance] {
        code.mov(code.rdx, code.ptr[code.sites + pointer]);
        add_distance();
        if (distance != 0) code.add(code.rdx, distance);
    };
    if (node.bytes > 4) {
        find_start();
        gather(code, node.bytes, node.number, window, to);
        return;
    }

    Label& done = code.new_label();
    Label& apart = code.aside([&code, &done, find_start, window, to, bytes = node.bytes] {
        find_start();
        code.lea(code.rsi, code.ptr[window]);
        code.call(code.routine(bytes, [&code, bytes] {
            gather(code, bytes, 0, code.rsi, code.other_spare);
            code.ret();
        }));
        code.vmovdqa(to, code.other_spare);
        code.jmp(done);
    });
    code.mov(code.rdx, code.ptr[window + pointer_in_window]);
    code.test(code.rdx, code.rdx);
    code.jz(apart);
    add_distance();
    if (node.bytes == 4) {
        code.vmovdqa(to, code.ptr[window]);
        code.vpermd(to, to, code.ptr[code.rdx + distance]);
    } else {
        code.vbroadcasti128(to, code.ptr[code.rdx + distance]);
        code.vpshufb(to, to, code.ptr[window]);
    }
    code.L(done);
}

void write_lanes(Assembler& code, const Node& node, const std::vector<Ymm>& operands) {
    const Ymm& offsets = operands[0];
    const Ymm& lanes = operands[1];
    const std::uint32_t bytes = node.bytes;
    const auto each_lane = [&code, operands, bytes] {
        code.vmovmskps(code.edx, operands[1]);
        code.vmovdqa(code.ptr[code.workspace], operands[0]);
        for (std::size_t k = 2; k < operands.size(); ++k)
            code.vmovdqa(code.ptr[code.workspace + vector_bytes * (k - 1)], operands[k]);
        constexpr std::uint32_t first_key = 100;
        code.call(code.routine(first_key + bytes, [&code, bytes] { scatter(code, bytes); }));
    };
    Label& done = code.new_label();
    Label& apart = code.aside([&code, &done, each_lane] {
        each_lane();
        code.jmp(done);
    });

    Lanes steps{};
    for (std::uint32_t lane = 0; lane < vector_lanes; ++lane) steps[lane] = lane * bytes;
    const RegExp to = code.rsi + code.rax;
    code.mov(code.rsi, code.ptr[code.sites + node.number]);
    code.vmovd(code.eax, low_half(offsets));
    prefetch_ahead(code, to, bytes);
    code.vpbroadcastd(code.spare, low_half(offsets));
    code.vpaddd(code.spare, code.spare, code.ptr[code.constant(steps)]);
    code.vpcmpeqd(code.spare, code.spare, offsets);
    code.vpand(code.spare, code.spare, lanes);
    code.vmovmskps(code.edx, code.spare);
    code.cmp(code.edx, (1U << vector_lanes) - 1);
    code.jne(apart);

    const Xmm packed = low_half(code.spare);
    if (bytes == 4) {
        code.vmovdqu(code.ptr[to], operands[2]);
    } else if (bytes > 4) {
        // Each part has a piece of the first four lanes' bytes, and the same piece of the last four's.
        for (std::uint32_t part = 0; part < bytes / 4; ++part) {
            code.vmovdqu(code.ptr[to + half_bytes * part], low_half(operands[2 + part]));
            code.vextracti128(code.ptr[to + 4 * bytes + half_bytes * part], operands[2 + part], 1);
        }
    } else {
        code.vextracti128(packed, operands[2], 1);
        code.vpackusdw(packed, low_half(operands[2]), packed);
        if (bytes == 2) code.vmovdqu(code.ptr[to], packed);
        if (bytes == 1) code.vpackuswb(packed, packed, packed);
        if (bytes == 1) code.vmovq(code.ptr[to], packed);
    }
    code.L(done);
}

}  // namespace texelink::cpu::jit::x86
