#include "cpu/run/loaded_module.hpp"

#include <algorithm>

#include "base/bits.hpp"
#include "base/fail.hpp"
#include "ptx/signature.hpp"

namespace texelink::cpu {
namespace {

/// Variables lie this far apart, so that running off one is caught.
constexpr std::uint64_t spacing = 1ULL << 26;
constexpr std::uint32_t first_sampler_handle = 0xf0000000;

bool in_memory(const ptx::Variable& variable) {
    return variable.space == ptx::Space::global || variable.space == ptx::Space::constant;
}

/// PTX's own defaults are point sampling and wrap.
Sampler declared_sampler(const ptx::Variable& variable) {
    Sampler sampler = point_clamp.with(AddressMode::wrap);
    for (const auto& [key, value] : variable.settings) {
        const std::size_t axis = key.starts_with("addr_mode_") ? static_cast<std::size_t>(key.back() - '0') : 3;
        if (key == "filter_mode" && (value == "linear" || value == "nearest")) {
            sampler.filter = sampler.mip_filter = value == "linear" ? Filter::linear : Filter::point;
        } else if (key == "force_unnormalized_coords") {
            sampler.normalized = value == "0";
        } else if (axis < 3 && (value == "wrap" || value == "mirror")) {
            sampler.address[axis] = value == "wrap" ? AddressMode::wrap : AddressMode::mirror;
        } else if (axis < 3 && value.starts_with("clamp_")) {
            sampler.address[axis] = value == "clamp_to_border" ? AddressMode::border : AddressMode::clamp;
        } else {
            fail(ErrorCode::kernel_source, "sampler '{}' cannot have {} = {}", variable.name, key, value);
        }
    }
    return sampler;
}

}  // namespace

LoadedModule::LoadedModule(std::shared_ptr<const ptx::Module> module) : module_(std::move(module)) {
    const std::vector<ptx::Variable>& variables = module_->variables;
    std::uint64_t offset = 0;
    std::map<std::string_view, std::uint64_t> by_name;

    for (const ptx::Variable& variable : variables) {
        const std::uint64_t address =
            offset + (variable.space == ptx::Space::constant ? constants_address : globals_address);
        addresses_.push_back(address);
        by_name[variable.name] = address;
        offset += round_up(variable.size, spacing) + spacing;
        labels_.push_back(fmt::format("variable '{}'", ptx::source_name(variable.name)));
        memory_.push_back(variable.initial);
        if (in_memory(variable)) memory_.back().resize(round_up<std::size_t>(variable.size, 4));
    }
    for (std::size_t i = 0; i < variables.size(); ++i) {
        for (const ptx::Variable::Pointer& pointer : variables[i].pointers) {
            const ptx::Function* function = module_->function(pointer.target);
            const auto target = by_name.find(pointer.target);
            std::uint64_t value = function != nullptr ? address_of(*module_, *function) : 0;
            if (target != by_name.end()) value = target->second + pointer.addend;
            value >>= pointer.shift;
            std::memcpy(&memory_[i][pointer.offset], &value, pointer.size);
        }
        if (!variables[i].type.is_reference() || memory_[i].size() != 8) continue;
        std::uint64_t handle = ptx::reference_tag(variables[i].type);
        if (variables[i].type.kind == ptx::Type::Kind::samplerref) {
            samplers_.push_back({first_sampler_handle + static_cast<std::uint32_t>(i), declared_sampler(variables[i])});
            handle |= samplers_.back().handle;
        }
        write_bytes(memory_[i].data(), handle);
    }
}

std::shared_ptr<const Program> LoadedModule::compile(const ptx::Function& kernel) const {
    return std::make_shared<const Program>(cpu::compile(module_, kernel, addresses_));
}

std::span<std::byte> LoadedModule::variable(std::size_t index) {
    const ptx::Variable& variable = module_->variables[index];
    return std::span(memory_[index]).first(in_memory(variable) ? variable.size : 0);
}

void LoadedModule::translate_pointers(std::size_t index, std::span<const std::byte> first,
                                      std::span<std::byte> contents) const {
    constexpr std::size_t pointer_bytes = 8;
    for (const ptx::Variable::Pointer& pointer : module_->variables[index].pointers) {
        // A pointer that is given a byte at a time is taken whole, at its lowest byte.
        if (pointer.shift != 0 || pointer.offset + pointer_bytes > contents.size()) continue;
        const std::span<std::byte> place = contents.subspan(pointer.offset, pointer_bytes);
        if (std::ranges::equal(place, first.subspan(pointer.offset, pointer_bytes)))
            std::copy_n(&memory_[index][pointer.offset], pointer_bytes, place.begin());
    }
}

void LoadedModule::bind(Bindings& bindings) {
    for (std::size_t i = 0; i < memory_.size(); ++i) {
        const ptx::Variable& variable = module_->variables[i];
        if (!in_memory(variable)) continue;
        bindings.regions.push_back({.address = addresses_[i],
                                    .size = variable.size,
                                    .data = memory_[i].data(),
                                    .writable = variable.space == ptx::Space::global,
                                    .name = labels_[i]});
    }
    bindings.samplers.insert(bindings.samplers.end(), samplers_.begin(), samplers_.end());
}

}  // namespace texelink::cpu
