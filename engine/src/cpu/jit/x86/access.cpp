// Reads and writes. Where a vector's lanes lie together they take one access, and otherwise one each. The CPU's gather
// is not used: it is no quicker, and on some models much slower.

#include "cpu/jit/x86/assembler.hpp"

namespace texelink::cpu::jit::x86 {
namespace {

// A window's memory has a vector, and then a pointer. If the pointer is null, the vector has each lane's offset.
// Otherwise all lanes lie just after the pointer, and the vector has the indices that put each in its place.

/// Of the four lanes within which most instructions shuffle.
constexpr std::uint32_t quad_bytes = 16;

/// Neighbouring blocks mostly go on along the same rows, too many of them for the CPU's own prefetcher.
void prefetch_ahead(Assembler& code, const RegExp& address, std::uint32_t bytes_per_lane) {
    constexpr std::uint32_t line = 64;
    const std::uint32_t ahead = 32 * std::max(bytes_per_lane, 4U);
    for (std::uint32_t at = 0; at < code.lanes * bytes_per_lane; at += line)
        code.prefetcht0(code.ptr[address + ahead + at]);
}

/// In a block that is 8 threads wide, a vector of 16 has two rows. Its offsets are in memory. Uses rax.
void prefetch_second_row(Assembler& code, const Node& node, const RegExp& offsets) {
    code.mov(code.eax, code.dword[offsets + code.vector_bytes / 2]);
    code.add(code.rax, code.ptr[code.sites + node.number]);
    prefetch_ahead(code, code.rax, node.bytes);
}

/// How many of each four lanes have their runs in one part.
std::uint32_t runs_per_quad(std::uint32_t bytes) { return quad_bytes / std::max(bytes, 4U); }

/// The lanes whose runs form one part, in order.
std::vector<std::uint32_t> lanes_of_part(const Assembler& code, std::uint32_t bytes, std::uint32_t part) {
    std::vector<std::uint32_t> lanes;
    for (std::uint32_t lane = 0; lane < code.lanes; ++lane) {
        if (lane % 4 / runs_per_quad(bytes) == part) lanes.push_back(lane);
    }
    return lanes;
}

void broadcast(Assembler& code, std::uint32_t bytes, const Vector& to, const Xbyak::Address& from) {
    switch (bytes) {
    case 1: code.vpbroadcastb(to, from); break;
    case 2: code.vpbroadcastw(to, from); break;
    case 4: code.vpbroadcastd(to, from); break;
    case 8: code.vpbroadcastq(to, from); break;
    default: code.has_avx512 ? code.vbroadcasti32x4(to, from) : code.vbroadcasti128(to, from);
    }
}

/// From rdx plus each offset.
void gather(Assembler& code, std::uint32_t bytes, std::uint32_t part, const RegExp& offsets, const Vector& to) {
    const std::vector<std::uint32_t> lanes = lanes_of_part(code, bytes, part);
    const auto words = static_cast<std::uint32_t>(code.lanes / lanes.size());
    for (std::uint32_t i = 0; i < lanes.size(); ++i) {
        code.mov(code.eax, code.dword[offsets + 4 * lanes[i]]);
        broadcast(code, bytes, i == 0 ? to : code.spare, code.ptr[code.rdx + code.rax]);
        if (i == 0) continue;
        if (!code.has_avx512) {
            code.vpblendd(to, to, code.spare, static_cast<std::uint8_t>(((1U << words) - 1) << words * i));
        } else {
            // Each run comes in at the top. The first is everywhere, so it ends at the bottom.
            code.valignd(to, code.spare, to, static_cast<std::uint8_t>(words));
        }
    }
}

// The next three write to rsi plus each offset, for the lanes in edx, which are also in the other spare. The
// offsets and then the parts are at the start of the workspace.

/// Jumps unless the lanes lie where they would in a full row. Leaves that row's offset in rax.
void jump_unless_part_of_row(Assembler& code, std::uint32_t bytes, const Label& to) {
    code.bsf(code.r14d, code.edx);
    code.mov(code.eax, code.dword[code.workspace + code.r14 * 4]);
    code.imul(code.r14d, code.r14d, static_cast<int>(bytes));
    code.sub(code.rax, code.r14);
    code.vmovd(first_four(code.spare), code.eax);
    code.vpbroadcastd(code.spare, first_four(code.spare));
    code.vpaddd(code.spare, code.spare, code.ptr[code.constant(0, bytes)]);
    code.vpsubd(code.spare, code.spare, code.ptr[code.workspace]);
    code.jump_if_any(code.spare, code.other_spare, to);
}

void write_part_of_row(Assembler& code, std::uint32_t bytes) {
    const Xbyak::Address to = code.ptr[code.rsi + code.rax];
    code.vmovaps(code.spare, code.ptr[code.workspace + code.vector_bytes]);
    if (!code.has_avx512) {
        code.vpmaskmovd(to, code.other_spare, code.spare);
        return;
    }
    code.kmovw(code.k1, code.edx);
    if (bytes == 4) code.vmovups(to | code.k1, code.spare);
    if (bytes == 2) code.vpmovdw(to | code.k1, code.spare);
    if (bytes == 1) code.vpmovdb(to | code.k1, code.spare);
}

void scatter(Assembler& code, std::uint32_t bytes) {
    Label& apart = code.new_label();
    if (bytes == 4 || (bytes < 4 && code.has_avx512)) {
        jump_unless_part_of_row(code, bytes, apart);
        write_part_of_row(code, bytes);
        code.ret();
    }
    code.L(apart);
    // No offset is loaded by itself, since some CPUs hold a load back until the store before it has its address. And a
    // lane that sits out writes over its own data, since a branch would be hard to predict.
    const Xmm offsets = first_four(code.spare);
    const Xmm data = first_four(code.other_spare);
    const std::uint32_t per_quad = runs_per_quad(bytes);
    for (std::uint32_t lane = 0; lane < code.lanes; ++lane) {
        const RegExp quad = code.workspace + quad_bytes * (lane / 4);
        const RegExp own_data = quad + code.vector_bytes * (1 + lane % 4 / per_quad);
        const auto place = static_cast<std::uint8_t>(lane % per_quad);
        if (lane % 4 == 0) code.vmovaps(offsets, code.ptr[quad]);
        if (place == 0) code.vmovaps(data, code.ptr[own_data]);
        if (place == 0) code.lea(code.r14, code.ptr[own_data]);
        code.vpextrd(code.eax, offsets, lane % 4);
        code.add(code.rax, code.rsi);
        code.test(code.edx, 1U << lane);
        code.cmovz(code.rax, code.r14);
        const Xbyak::Address to = code.ptr[code.rax];
        switch (bytes) {
        case 1: code.vpextrb(to, data, static_cast<std::uint8_t>(4 * place)); break;
        case 2: code.vpextrw(to, data, static_cast<std::uint8_t>(2 * place)); break;
        case 4: code.vpextrd(to, data, place); break;
        case 8: code.vpextrq(to, data, place); break;
        default: code.vmovups(to, data);
        }
    }
    code.ret();
}

/// How far from the first lane's offset one instruction can pick runs of this size. 0 if there is none for it.
std::uint32_t reach_of(const Assembler& code, const Node& node) {
    if (node.uniform || node.bytes > 4) return 0;
    return node.bytes == 4 || code.has_avx512 ? code.vector_bytes : quad_bytes;
}

/// Jumps unless every lane runs, and each offset is `bytes` past the one before.
void jump_unless_in_a_row(Assembler& code, const Vector& offsets, const Vector& lanes, std::uint32_t bytes,
                          const Label& to) {
    code.vpbroadcastd(code.spare, first_four(offsets));
    code.vpaddd(code.spare, code.spare, code.ptr[code.constant(0, bytes)]);
    if (code.has_avx512) {
        code.vpmovd2m(code.k2, lanes);
        code.vpcmpeqd(code.k1 | code.k2, code.spare, offsets);
        code.kortestw(code.k1, code.k1);
        code.jnc(to);
        return;
    }
    code.vpcmpeqd(code.spare, code.spare, offsets);
    code.vpand(code.spare, code.spare, lanes);
    code.vmovmskps(code.edx, code.spare);
    code.cmp(code.edx, (1U << code.lanes) - 1);
    code.jne(to);
}

void write_row(Assembler& code, const RegExp& to, std::uint32_t bytes, std::span<const Vector> parts) {
    if (bytes == 4) {
        code.vmovups(code.ptr[to], parts[0]);
    } else if (bytes > 4) {
        for (std::uint32_t quad = 0; quad < code.lanes / 4; ++quad) {
            for (std::uint32_t part = 0; part < parts.size(); ++part) {
                const Xbyak::Address place = code.ptr[to + 4 * bytes * quad + quad_bytes * part];
                const auto which = static_cast<std::uint8_t>(quad);
                if (quad == 0) {
                    code.vmovups(place, first_four(parts[part]));
                } else if (code.has_avx512) {
                    code.vextracti32x4(place, parts[part], which);
                } else {
                    code.vextracti128(place, parts[part], which);
                }
            }
        }
    } else if (code.has_avx512) {
        if (bytes == 2) code.vpmovdw(code.ptr[to], parts[0]);
        if (bytes == 1) code.vpmovdb(code.ptr[to], parts[0]);
    } else {
        const Xmm packed = first_four(code.spare);
        code.vextracti128(packed, parts[0], 1);
        code.vpackusdw(packed, first_four(parts[0]), packed);
        if (bytes == 2) code.vmovdqu(code.ptr[to], packed);
        if (bytes == 1) code.vpackuswb(packed, packed, packed);
        if (bytes == 1) code.vmovq(code.ptr[to], packed);
    }
}

}  // namespace

void open_window(Assembler& code, const Node& node, const Vector& offsets, const RegExp& last, const RegExp& window) {
    const auto keep_offsets = [&code, node, offsets, last, window] {
        code.vpminud(code.spare, offsets, code.ptr[last]);
        code.vmovaps(code.ptr[window], code.spare);
        if (!node.uniform && code.has_avx512) prefetch_second_row(code, node, window);
    };
    if (!node.uniform) {
        code.vmovd(code.eax, first_four(offsets));
        code.mov(code.rdx, code.ptr[code.sites + node.number]);
        code.add(code.rdx, code.rax);
        prefetch_ahead(code, code.rdx, node.bytes);
    }
    const std::uint32_t reach = reach_of(code, node);
    if (reach == 0) {
        keep_offsets();
        return;
    }

    Label& done = code.new_label();
    Label& apart = code.aside([&code, &done, keep_offsets] {
        keep_offsets();
        code.xor_(code.edx, code.edx);
        code.jmp(done);
    });
    code.mov(code.esi, code.dword[last]);
    code.add(code.rax, reach - node.bytes);
    code.cmp(code.rax, code.rsi);
    code.ja(apart);
    code.vpbroadcastd(code.spare, first_four(offsets));
    code.vpsubd(code.spare, offsets, code.spare);
    if (node.bytes == 4) {
        code.jump_if_any(code.spare, code.ptr[code.constant(~(reach - 4))], apart);
        code.vpsrld(code.spare, code.spare, 2);
    } else {
        code.vpaddd(code.other_spare, code.spare, code.ptr[code.constant(node.bytes - 1U)]);
        code.vorps(code.spare, code.spare, code.other_spare);
        code.jump_if_any(code.spare, code.ptr[code.constant(~(reach - 1))], apart);
        // The lowest byte of each lane takes the run's first, and the next its last.
        code.vpslld(code.spare, code.other_spare, 8);
        code.vpaddd(code.spare, code.spare, code.other_spare);
        code.vpsubd(code.spare, code.spare, code.ptr[code.constant(node.bytes - 1U)]);
    }
    code.vmovaps(code.ptr[window], code.spare);
    code.L(done);
    code.mov(code.ptr[window + code.vector_bytes], code.rdx);
}

void read_window(Assembler& code, const Node& node, const Node& opened, const RegExp& window, std::uint32_t distance,
                 const std::optional<RegExp>& distance_at, const Vector& to) {
    const auto add_distance = [&code, distance_at] {
        if (!distance_at) return;
        code.mov(code.eax, code.dword[*distance_at]);
        code.add(code.rdx, code.rax);
    };
    const auto find_start = [&code, add_distance, pointer = opened.number, distance] {
        code.mov(code.rdx, code.ptr[code.sites + pointer]);
        add_distance();
        if (distance != 0) code.add(code.rdx, distance);
    };
    if (opened.uniform) {
        find_start();
        code.mov(code.eax, code.dword[window]);
        broadcast(code, node.bytes, to, code.ptr[code.rdx + code.rax]);
        return;
    }
    if (reach_of(code, opened) == 0) {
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
        code.vmovaps(to, code.other_spare);
        code.jmp(done);
    });
    code.mov(code.rdx, code.ptr[window + code.vector_bytes]);
    code.test(code.rdx, code.rdx);
    code.jz(apart);
    add_distance();
    if (node.bytes == 4 || code.has_avx512) {
        code.vmovaps(to, code.ptr[window]);
        if (node.bytes == 4) code.vpermd(to, to, code.ptr[code.rdx + distance]);
        if (node.bytes != 4) code.vpermb(to, to, code.ptr[code.rdx + distance]);
    } else {
        code.vbroadcasti128(to, code.ptr[code.rdx + distance]);
        code.vpshufb(to, to, code.ptr[window]);
    }
    code.L(done);
}

void write_lanes(Assembler& code, const Node& node, const std::vector<Vector>& operands) {
    const std::uint32_t bytes = node.bytes;
    Label& done = code.new_label();
    Label& apart = code.aside([&code, &done, node, operands, bytes] {
        if (code.has_avx512) {
            code.vpmovd2m(code.k1, operands[1]);
            code.kmovw(code.edx, code.k1);
        } else {
            code.vmovmskps(code.edx, operands[1]);
        }
        code.test(code.edx, code.edx);
        code.jz(done);
        code.vpsrad(code.other_spare, operands[1], 31);
        code.vmovaps(code.ptr[code.workspace], operands[0]);
        for (std::size_t k = 2; k < operands.size(); ++k)
            code.vmovaps(code.ptr[code.workspace + code.vector_bytes * (k - 1)], operands[k]);
        if (code.has_avx512) prefetch_second_row(code, node, code.workspace);
        constexpr std::uint32_t first_key = 100;
        code.call(code.routine(first_key + bytes, [&code, bytes] { scatter(code, bytes); }));
        code.jmp(done);
    });

    const RegExp to = code.rsi + code.rax;
    code.mov(code.rsi, code.ptr[code.sites + node.number]);
    code.vmovd(code.eax, first_four(operands[0]));
    prefetch_ahead(code, to, bytes);
    jump_unless_in_a_row(code, operands[0], operands[1], bytes, apart);
    write_row(code, to, bytes, std::span(operands).subspan(2));
    code.L(done);
}

}  // namespace texelink::cpu::jit::x86
