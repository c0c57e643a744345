#pragma once

// From the ops of a stretch to a graph. Each op must give the same bits as its handler in simd/, or give up.

#include <array>
#include <span>

#include "cpu/jit/graph.hpp"
#include "cpu/jit/stretch.hpp"

namespace texelink::cpu::jit {

using Results = std::array<Value, std::tuple_size_v<Outputs>>;
/// A run of up to 16 bytes in each lane.
using Words = std::array<Value, 4>;

/// The low word of a number, and the high one.
using Wide = std::array<Value, 2>;
Wide add64(Wide a, Wide b);
Wide sub64(Wide a, Wide b);

/// A sum of 64 bits, with its uniform terms apart. An access adds those once, however the kernel has grouped them.
struct Address {
    Wide varying{};
    Wide uniform{};
};

/// One op's view of its site.
class SiteView {
public:
    SiteView(Graph& graph, std::size_t index, const Form& form) : graph_(graph), index_(index), form_(form) {}

    [[nodiscard]] Graph& graph() const { return graph_; }
    [[nodiscard]] const Form& form() const { return form_; }

    /// The word at that offset in Site.
    [[nodiscard]] Value field(std::size_t member) const;
    /// Each lane's entry of a PerLevel.
    [[nodiscard]] Value at_level(std::size_t member, Value level) const;

    /// For reads of runs of `bytes`, at these offsets from a pointer of the site's, and at distances from there. The
    /// furthest must fit in the memory from the offset `last`.
    [[nodiscard]] Value window(Value offsets, Value last, std::uint32_t bytes,
                               std::size_t pointer = offsetof(Site, data)) const;
    /// The offsets must have been checked.
    void write(Value offsets, Value lanes, const Words& words, std::uint32_t bytes) const;

private:
    [[nodiscard]] std::uint32_t place_of(std::size_t member) const {
        return static_cast<std::uint32_t>(index_ * sizeof(Site) + member);
    }

    Graph& graph_;
    std::size_t index_;
    const Form& form_;
};

Words read(Value window, Value distance);

/// Whether a stretch may hold the op.
bool translates(const Op& op);
void translate(const Program& program, const Stretch& stretch, const Variant& variant, Graph& graph);

bool translates(Lanewise kind);
Results translate_lanewise(Lanewise kind, std::span<const Value> in);
/// The part of that for ops on 64 bits. Nothing if the op has no translation.
std::optional<Results> translate_wide(Lanewise kind, std::span<const Value> in);
Results translate_memory(const Op& op, std::span<const Value> in, const Address& address, const Target& target,
                         const SiteView& site);
Results translate_surface(const Op& op, std::span<const Value> in, const SiteView& site);
Results translate_fetch(const Op& op, std::span<const Value> in, const SiteView& site, bool hopeful);

}  // namespace texelink::cpu::jit
