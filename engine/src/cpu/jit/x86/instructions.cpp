// The instructions of each step that only computes.

#include "cpu/jit/x86/assembler.hpp"

namespace texelink::cpu::jit::x86 {
namespace {

void compute_with_avx2(Assembler& code, const Node& node, const Vector& to, const Vector& first, const Operand& last) {
    const auto number = static_cast<std::uint8_t>(node.number);
    const Xmm spare = low_half(code.spare);
    switch (node.step) {
    case Step::bit_and: code.vpand(to, first, last); break;
    case Step::bit_or: code.vpor(to, first, last); break;
    case Step::bit_xor: code.vpxor(to, first, last); break;
    case Step::and_not: code.vpandn(to, first, last); break;
    case Step::equal: code.vpcmpeqd(to, first, last); break;
    case Step::greater: code.vpcmpgtd(to, first, last); break;
    case Step::odd_lanes: code.vpblendd(to, first, last, 0xaa); break;
    case Step::f_round: code.vroundps(to, first, number); break;
    case Step::f_compare: code.vcmpps(to, first, last, number); break;
    case Step::canonical:
        code.vcmpunordps(code.spare, first, first);
        code.vblendvps(to, first, last, code.spare);
        break;
    case Step::from_half:
        code.vextracti128(spare, first, 1);
        code.vpackusdw(spare, low_half(first), spare);
        code.vcvtph2ps(to, spare);
        break;
    case Step::d_round: code.vroundpd(to, first, number); break;
    case Step::d_compare: code.vcmppd(to, first, last, number); break;
    case Step::widen:
        code.vextractf128(spare, first, 1);
        code.vshufps(spare, low_half(first), spare, 0x88);
        code.vcvtps2pd(to, spare);
        break;
    default: throw std::logic_error("a step has no instruction");
    }
}

void compute_with_avx512(Assembler& code, const Node& node, const Vector& to, const Vector& first,
                         const Operand& last) {
    const auto number = static_cast<std::uint8_t>(node.number);
    const Xmm spare = low_half(code.spare);
    switch (node.step) {
    case Step::bit_and: code.vpandd(to, first, last); break;
    case Step::bit_or: code.vpord(to, first, last); break;
    case Step::bit_xor: code.vpxord(to, first, last); break;
    case Step::and_not: code.vpandnd(to, first, last); break;
    case Step::equal:
        code.vpcmpeqd(code.k1, first, last);
        code.vpmovm2d(to, code.k1);
        break;
    case Step::greater:
        code.vpcmpgtd(code.k1, first, last);
        code.vpmovm2d(to, code.k1);
        break;
    case Step::odd_lanes: code.vpblendmd(to | code.odd_lanes, first, last); break;
    case Step::f_round: code.vrndscaleps(to, first, number); break;
    case Step::f_compare:
        code.vcmpps(code.k1, first, last, number);
        code.vpmovm2d(to, code.k1);
        break;
    case Step::canonical:
        code.vcmpunordps(code.k1, first, first);
        code.vblendmps(to | code.k1, first, last);
        break;
    case Step::from_half:
        code.vpmovdw(spare, first);
        code.vcvtph2ps(to, spare);
        break;
    case Step::d_round: code.vrndscalepd(to, first, number); break;
    case Step::d_compare:
        code.vcmppd(code.k1, first, last, number);
        code.vpmovm2q(to, code.k1);
        break;
    case Step::widen:
        code.vpmovqd(spare, first);
        code.vcvtps2pd(to, spare);
        break;
    default: throw std::logic_error("a step has no instruction");
    }
}

}  // namespace

bool commutes(const Node& node) {
    switch (node.step) {
    case Step::add:
    case Step::mul:
    case Step::min_s:
    case Step::min_u:
    case Step::max_s:
    case Step::max_u:
    case Step::bit_and:
    case Step::bit_or:
    case Step::bit_xor:
    case Step::equal:
    case Step::mul_halves:
    // The order decides only which NaN results.
    case Step::f_add:
    case Step::f_mul: return true;
    default: return false;
    }
}

void compute(Assembler& code, const Node& node, const Vector& to, const Vector& first, const Operand& last) {
    const auto number = static_cast<std::uint8_t>(node.number);
    const Xmm spare = low_half(code.spare);
    switch (node.step) {
    case Step::add: code.vpaddd(to, first, last); break;
    case Step::sub: code.vpsubd(to, first, last); break;
    case Step::mul: code.vpmulld(to, first, last); break;
    case Step::min_s: code.vpminsd(to, first, last); break;
    case Step::min_u: code.vpminud(to, first, last); break;
    case Step::max_s: code.vpmaxsd(to, first, last); break;
    case Step::max_u: code.vpmaxud(to, first, last); break;
    case Step::shl: code.vpsllvd(to, first, last); break;
    case Step::shr_u: code.vpsrlvd(to, first, last); break;
    case Step::shr_s: code.vpsravd(to, first, last); break;
    case Step::shl_by: code.vpslld(to, first, number); break;
    case Step::shr_u_by: code.vpsrld(to, first, number); break;
    case Step::shr_s_by: code.vpsrad(to, first, number); break;
    case Step::mul_halves: code.vpmullw(to, first, last); break;
    case Step::sub_bytes: code.vpsubusb(to, first, last); break;
    case Step::sum_byte_pairs: code.vpmaddubsw(to, first, last); break;
    case Step::sum_half_pairs: code.vpmaddwd(to, first, last); break;
    case Step::mul_even_u: code.vpmuludq(to, first, last); break;
    case Step::mul_even_s: code.vpmuldq(to, first, last); break;
    case Step::add_pairs: code.vpaddq(to, first, last); break;
    case Step::shl_pairs_by: code.vpsllq(to, first, number); break;
    case Step::shr_pairs_by: code.vpsrlq(to, first, number); break;

    case Step::interleave_low: code.vpunpckldq(to, first, last); break;
    case Step::interleave_high: code.vpunpckhdq(to, first, last); break;
    case Step::shuffle: code.vshufps(to, first, last, number); break;

    case Step::f_add: code.vaddps(to, first, last); break;
    case Step::f_sub: code.vsubps(to, first, last); break;
    case Step::f_mul: code.vmulps(to, first, last); break;
    case Step::f_div: code.vdivps(to, first, last); break;
    case Step::f_min: code.vminps(to, first, last); break;
    case Step::f_max: code.vmaxps(to, first, last); break;
    case Step::f_sqrt: code.vsqrtps(to, first); break;
    case Step::to_float: code.vcvtdq2ps(to, first); break;
    case Step::truncate: code.vcvttps2dq(to, first); break;
    case Step::nearest: code.vcvtps2dq(to, first); break;
    case Step::to_half:
        code.vcvtps2ph(spare, first, 0);
        code.vpmovzxwd(to, spare);
        break;

    case Step::d_add: code.vaddpd(to, first, last); break;
    case Step::d_sub: code.vsubpd(to, first, last); break;
    case Step::d_mul: code.vmulpd(to, first, last); break;
    case Step::d_div: code.vdivpd(to, first, last); break;
    case Step::d_sqrt: code.vsqrtpd(to, first); break;
    case Step::narrow:
        code.vcvtpd2ps(spare, first);
        code.vpmovzxdq(to, spare);
        break;
    default: (code.has_avx512 ? compute_with_avx512 : compute_with_avx2)(code, node, to, first, last);
    }
}

void look_up(Assembler& code, const RegExp& table, const Vector& to, const Vector& indices) {
    if (code.has_avx512) {
        code.vpermd(to, indices, code.ptr[table]);
        return;
    }
    constexpr std::uint8_t bit_of_eight_to_sign = 28;
    code.vpermd(code.spare, indices, code.ptr[table]);
    code.vpermd(code.other_spare, indices, code.ptr[table + code.vector_bytes]);
    code.vpslld(to, indices, bit_of_eight_to_sign);
    code.vblendvps(to, code.spare, code.other_spare, to);
}

}  // namespace texelink::cpu::jit::x86
