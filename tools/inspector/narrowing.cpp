#include "inspector/narrowing.hpp"

#include "support/quantizer.hpp"

namespace texelink::inspector {
namespace {

Quantizer quantizer_of(const Narrowing& choice) {
    return make_quantizer({.format = choice.format,
                           .rounding = choice.round,
                           .satfinite = choice.satfinite,
                           .relu = choice.relu,
                           .scale = choice.scale != 0 ? std::optional(choice.scale) : std::nullopt,
                           .block = choice.block});
}

/// All the values behind a sheet, in the order of memory.
class Memory {
public:
    explicit Memory(const Sheet& sheet)
        : image_(sheet.image()), tensor_(sheet.tensor()), format_(format_info(image_.desc().format)) {}

    [[nodiscard]] std::size_t size() const {
        return tensor_ != nullptr ? tensor_->element_count()
                                  : image_.bytes().size() / format_.texel_bytes() * format_.channels;
    }

    [[nodiscard]] std::size_t index_of(TexelIndex texel, std::size_t channel) const {
        if (tensor_ != nullptr) return tensor_->index_of(texel, channel);
        const auto offset = static_cast<std::size_t>(bytes_at(image_, texel).data() - image_.bytes().data());
        return offset / format_.texel_bytes() * format_.channels +
               (format_.bgra && channel < 3 ? 2 - channel : channel);
    }

    /// Up to `count` of them, in whole texels. They last until the next call.
    std::span<const float> read(std::size_t first, std::size_t count) {
        const std::size_t channels = tensor_ != nullptr ? 1 : format_.channels;
        values_.resize(std::min(count, size() - first));
        texels_.resize(values_.size() / channels);
        if (tensor_ != nullptr) {
            tensor_->type().read(tensor_->bytes_of(first).data(), tensor_->type().size, texels_, 0);
        } else {
            read_texels(format_, &image_.bytes()[first / channels * format_.texel_bytes()], texels_);
        }
        for (std::size_t i = 0; i < texels_.size(); ++i) {
            for (std::size_t c = 0; c < channels; ++c) values_[i * channels + c] = static_cast<float>(texels_[i][c]);
        }
        return values_;
    }

private:
    const HostImage& image_;
    const TensorView* tensor_;
    const FormatInfo& format_;
    std::vector<Texel> texels_;
    std::vector<float> values_;
};

/// The scale of each block, worked out when it is first needed.
class BlockScales {
public:
    BlockScales(Quantizer& quantizer, Memory& memory) : quantizer_(quantizer), memory_(memory) {
        if (quantizer.blocking != Blocking::none) scales_.resize(memory.size() / block_ + 1);
        if (quantizer.blocking != Blocking::nvfp4) return;
        constexpr std::size_t piece = 1024;
        std::vector<float> largest;
        for (std::size_t first = 0; first < memory.size(); first += piece)
            largest.push_back(largest_of(quantizer, memory.read(first, piece)));
        fit_to(quantizer, largest);
    }

    unsigned char of_value(std::size_t index) {
        if (scales_.empty()) return 0;
        std::optional<unsigned char>& scale = scales_[index / block_];
        if (scale) return *scale;
        float amax = 0;
        for (const float value : memory_.read(index - index % block_, block_)) amax = quantizer_.widen(amax, value);
        return scale.emplace(quantizer_.block_scale(amax));
    }

private:
    const Quantizer& quantizer_;
    Memory& memory_;
    std::size_t block_ = static_cast<std::size_t>(quantizer_.block_size());
    std::vector<std::optional<unsigned char>> scales_;
};

}  // namespace

void Narrowing::check() const { static_cast<void>(quantizer_of(*this)); }

Narrowed narrowed(const Sheet& sheet, const Narrowing& choice) {
    Quantizer quantizer = quantizer_of(choice);
    Memory memory(sheet);
    BlockScales scales(quantizer, memory);
    Narrowed result{sheet, sheet, choice.format};
    HostImage values = floats_of(sheet, [&](int x, int y, std::span<Texel> run) {
        const TexelIndex first = *sheet.texel_at(x, y);
        const TexelIndex second = run.size() > 1 ? *sheet.texel_at(x + 1, y) : first;
        const std::size_t step = memory.index_of(second, 0) - memory.index_of(first, 0);
        for (std::size_t c = 0; c < sheet.channels(); ++c) {
            std::size_t index = memory.index_of(first, c);
            for (Texel& texel : run) {
                const Quantized after =
                    quantizer.apply(static_cast<float>(texel[c]), static_cast<unsigned>(index), scales.of_value(index));
                texel[c] = after.value;
                if (after.event == Quantized::saturated) ++result.saturated;
                if (after.event == Quantized::flushed) ++result.flushed;
                index += step;
            }
        }
    });
    result.sheet = sheet.with_values(std::move(values), sheet.channels());
    return result;
}

}  // namespace texelink::inspector
