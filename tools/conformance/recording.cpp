#include "conformance/recording.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/spec.hpp"
#include "support/text.hpp"
#include "texelink/io/files.hpp"

namespace texelink::probes {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view format_name = "texelink recording";
constexpr int format_version = 1;

std::string hex(std::span<const std::byte> bytes) {
    std::string text;
    for (const std::byte byte : bytes) fmt::format_to(std::back_inserter(text), "{:02x}", std::to_integer<int>(byte));
    return text;
}

std::vector<std::byte> bytes_from(const std::string& text) {
    std::vector<std::byte> bytes;
    for (std::size_t at = 0; at < text.size(); at += 2)
        bytes.push_back(std::byte{parse_number<std::uint8_t>("0x" + text.substr(at, 2), "a byte")});
    return bytes;
}

/// Hexadecimal words, less the zeros at the end of each row, with commas between rows.
template <std::size_t N>
std::string rows_text(const std::vector<std::array<std::uint32_t, N>>& rows) {
    std::string text;
    for (std::span<const std::uint32_t> row : rows) {
        while (row.size() > 1 && row.back() == 0) row = row.first(row.size() - 1);
        fmt::format_to(std::back_inserter(text), "{}{:x}", text.empty() ? "" : ",", fmt::join(row, " "));
    }
    return text;
}

template <std::size_t N>
std::vector<std::array<std::uint32_t, N>> rows_from(const std::string& text) {
    std::vector<std::array<std::uint32_t, N>> rows;
    for (const std::string& row : text.empty() ? std::vector<std::string>() : split(text, ',')) {
        const std::vector<std::string> words = split(row, ' ');
        if (words.size() > N) usage_error("a row has {} words; {} is the most", words.size(), N);
        std::ranges::transform(words, rows.emplace_back().begin(), [](const std::string& item) {
            return parse_number<std::uint32_t>("0x" + item, "a word");
        });
    }
    return rows;
}

Json probe_json(const Probe& probe) {
    return {{"name", probe.name},
            {"image", layout_keys(probe.image.desc())},
            {"transport", to_string(probe.image.desc().transport)},
            {"gather", probe.image.desc().gather},
            {"texels", hex(probe.image.bytes())},
            {"sampler", sampler_text(probe.sampler)},
            {"anisotropy", probe.anisotropy},
            {"trilinear_optimization", probe.trilinear_optimization},
            {"surface", probe.surface},
            {"level", probe.level},
            {"as_buffer", probe.as_buffer},
            {"binding", binding_names()[static_cast<std::size_t>(probe.binding)]},
            {"may_fault", probe.may_fault},
            {"target", probe.target},
            {"code", probe.code},
            {"operands", rows_text(probe.operands)}};
}

Probe probe_from(const Json& json) {
    const auto text = [&](const char* key) { return json.at(key).get<std::string>(); };
    const ImageDesc desc =
        Spec("," + text("image"), image_keys())
            .layout()
            .applied_to({.transport = parse_transport(text("transport")), .gather = json.at("gather")});
    return {.name = text("name"),
            .image = HostImage(desc, bytes_from(text("texels"))),
            .code = text("code"),
            .operands = rows_from<16>(text("operands")),
            .sampler = Spec("," + text("sampler"), sampler_keys()).sampler(),
            .surface = json.at("surface"),
            .level = json.at("level"),
            .binding = static_cast<Binding>(index_of(text("binding"), binding_names(), "binding")),
            .as_buffer = json.at("as_buffer"),
            .anisotropy = json.at("anisotropy"),
            .trilinear_optimization = json.at("trilinear_optimization"),
            .may_fault = json.at("may_fault"),
            .target = json.value("target", "sm_75")};
}

}  // namespace

Json to_json(const Outcome& outcome) {
    return {{"results", rows_text(outcome.results)}, {"texels", hex(outcome.image)}, {"error", outcome.error}};
}

Outcome outcome_from(const Json& json) {
    return {rows_from<4>(json.at("results")), bytes_from(json.at("texels")), json.at("error")};
}

void write_recording(const std::filesystem::path& path, const Recording& recording) {
    Json json{{"format", format_name},      {"version", format_version},  {"executor", recording.executor},
              {"device", recording.device}, {"driver", recording.driver}, {"probes", Json::array()}};
    for (const auto& [probe, outcome] : recording.entries) {
        json["probes"].push_back(probe_json(probe));
        json["probes"].back()["outcome"] = to_json(outcome);
    }
    const std::string text = json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
    write_file(path, std::as_bytes(std::span(text)));
}

Recording read_recording(const std::filesystem::path& path) {
    const std::string text = read_text_file(path);
    try {
        const Json json = Json::parse(text);
        if (json.at("format").get<std::string>() != format_name) usage_error("it is not a recording");
        if (json.at("version") != format_version)
            usage_error("it has format version {}, and this program reads version {}", json.at("version").dump(),
                        format_version);
        Recording recording{json.at("executor"), json.at("device"), json.at("driver")};
        for (const Json& entry : json.at("probes")) {
            recording.entries.push_back({probe_from(entry), entry.contains("outcome") ? outcome_from(entry["outcome"])
                                                                                      : Outcome{.error = "not run"}});
        }
        for (const auto& [probe, outcome] : recording.entries) {
            if (outcome.error.empty() && outcome.results.size() != probe.operands.size())
                usage_error("probe {} has not one result for each row of operands", probe.name);
        }
        return recording;
    } catch (const std::exception& error) {
        throw Error(ErrorCode::file, fmt::format("cannot read the recording {}: {}", path.string(), error.what()));
    }
}

}  // namespace texelink::probes
