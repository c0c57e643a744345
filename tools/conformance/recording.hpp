#pragma once

// Probes with what a machine returned for them, as JSON. docs/verification.md gives the format.

#include <filesystem>
#include <nlohmann/json_fwd.hpp>

#include "conformance/probe.hpp"

namespace texelink::probes {

struct Recording {
    struct Entry {
        Probe probe;
        Outcome outcome;
    };

    std::string executor;
    std::string device;
    std::string driver;
    std::vector<Entry> entries{};
};

void write_recording(const std::filesystem::path& path, const Recording& recording);
Recording read_recording(const std::filesystem::path& path);

nlohmann::ordered_json to_json(const Outcome& outcome);
Outcome outcome_from(const nlohmann::ordered_json& json);

}  // namespace texelink::probes
