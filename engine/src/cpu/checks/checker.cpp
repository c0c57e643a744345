#include "cpu/checks/checker.hpp"

#include <algorithm>

namespace texelink::cpu {

void Checker::prepare(GlobalCheck* global, const Block& block) {
    global_ = global;
    const auto is_watched = [&](const std::byte* data) { return is_on() && global->watches(data); };
    const auto memory_of = [](const Bound<TextureState>& texture) { return texture.state.image->data; };
    watches_shared_ = is_on() && !block.shared.empty();
    watches_global_ = std::ranges::any_of(block.bindings->regions, is_watched, &Region::data);
    watches_fetches_ = std::ranges::any_of(block.bindings->textures, is_watched, memory_of);
}

void Checker::begin_block(const Block& block) {
    if (!is_on()) return;
    shared_.begin_block(block);
    garbage_.begin_block(block);
    global_->begin_block(block.index);
}

void Checker::before(const Op& op, Block& block) {
    shared_.access(op, block);
    garbage_.access(op, block);
    check_texel_size(op, block);
    global_->before(op, block);
}

void Checker::after(const Block& block) { global_->after(block); }

}  // namespace texelink::cpu
