#pragma once

// What every command does with the files that it writes.

#include <string>

#include "support/spec.hpp"
#include "texelink/io/files.hpp"

namespace texelink::cli {

/// Whether both names lead to one regular file, under any spelling or link.
bool same_file(const std::string& first, const std::string& second);

/// Throws if `output` could not be written, or would replace one of `inputs`. Commands call it before their work.
void check_output(const std::string& output, const Keys& inputs);

/// For an output that is meant to replace its input. Throws if there is any `loss`, since no other copy would be left.
void check_in_place(const std::string& output, const std::string& loss);

struct OutputImage {
    ImageDesc desc;
    EncodedImage file;  ///< Its loss includes that of the conversion.
};

/// The file that `target` asks for, taking from the image whatever keys that lacks.
OutputImage encode_as(const Spec& target, HostImage image);

/// Warns of the file's loss, and adds it.
void add_output(OutputFiles& files, const std::string& path, const EncodedImage& file);

/// Moves the files into place, once all that was printed has reached the standard output.
void commit_after_report(OutputFiles& files);

}  // namespace texelink::cli
