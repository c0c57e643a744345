#pragma once

// What info, view and render do with a capture file.

#include <memory>
#include <string>

#include "cli/command.hpp"
#include "inspector/source.hpp"

namespace texelink::cli {

int describe_capture(const Common& common, const std::string& path);

struct OpenedCapture {
    std::unique_ptr<inspector::Source> source{};  ///< Null if the subject is no capture.
    inspector::Subject first{};
    bool has_image = false;  ///< Whether that step has one.
    Keys files{};            ///< All that it reads.
};

/// `may_be_file` is false where the subject is a sample's name. Throws if a capture's options have no capture.
OpenedCapture open_capture(const Common& common, const KernelCommand& subject, const CaptureCommand& command,
                           bool may_be_file);

/// Throws if its first step has no image, as `render` needs.
void require_picture(const OpenedCapture& capture);

/// The files that --source names, with the subject's options for the compiler.
std::vector<stage::KernelFile> source_files(const KernelCommand& subject, const CaptureCommand& command);

}  // namespace texelink::cli
