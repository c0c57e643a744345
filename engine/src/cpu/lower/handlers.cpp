#include "cpu/lower/handlers.hpp"

#include "cpu/jit/plan.hpp"
#include "cpu/run/atomics.hpp"
#include "cpu/run/barriers.hpp"
#include "cpu/run/printing.hpp"
#include "cpu/run/services.hpp"
#include "cpu/run/warp.hpp"
#include "cpu/simd/ops.hpp"
#include "cpu/texture/image_ops.hpp"
#include "cpu/texture/image_queries.hpp"

namespace texelink::cpu {
namespace {

Handler handler_for(const Op& op) {
    switch (op.code) {
    case Opcode::lanewise: return lanewise_handler(op.lanewise);
    case Opcode::rounded: return run_rounded;
    case Opcode::scalar: return run_scalar;
    case Opcode::commit: return mask_handlers().commit;
    case Opcode::load: return memory_handlers().load;
    case Opcode::store: return memory_handlers().store;
    case Opcode::atomic: return run_atomic;
    case Opcode::fence: return run_fence;
    case Opcode::fetch: return texture_handler();
    case Opcode::surface_load: return memory_handlers().surface_load;
    case Opcode::surface_store: return memory_handlers().surface_store;
    case Opcode::surface_store_formatted: return store_formatted;
    case Opcode::surface_reduce: return reduce_surface;
    case Opcode::query_texture: return query_texture;
    case Opcode::query_surface: return query_surface;
    case Opcode::post_to_warp: return post_to_warp;
    case Opcode::post_to_barrier: return post_to_barrier;
    case Opcode::take_from_warp: return take_from_warp;
    case Opcode::active_mask: return active_mask;
    case Opcode::read_clock: return read_clock;
    case Opcode::check_stack: return check_stack;
    case Opcode::call_nothing: return call_nothing;
    case Opcode::print: return print;
    case Opcode::fail_assertion: return fail_assertion;
    }
    return nullptr;
}

}  // namespace

void bind_handlers(Program& program) {
    for (BasicBlock& block : program.blocks) {
        for (Op& op : block.ops) op.run = handler_for(op);
    }
    program.plans = std::make_shared<jit::Plans>();
}

}  // namespace texelink::cpu
