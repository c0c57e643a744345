#include "cli/outputs.hpp"

#include <cstdio>

#include "support/text.hpp"

namespace texelink::cli {

bool same_file(const std::string& first, const std::string& second) {
    std::error_code missing;
    return std::filesystem::is_regular_file(first, missing) && std::filesystem::equivalent(first, second, missing);
}

void check_output(const std::string& output, const Keys& inputs) {
    for (const std::string& input : inputs) {
        if (same_file(output, input))
            usage_error("the output {} would replace the input {}; give it another name", output, input);
    }
    OutputFiles::check(output);
}

void check_in_place(const std::string& output, const std::string& loss) {
    if (!loss.empty())
        usage_error("changing {} in place would lose values ({}); give the output another name", output, loss);
}

OutputImage encode_as(const Spec& target, HostImage image) {
    std::string loss;
    if (target.layout() != ImageLayout{}) image = convert_image(image, target.layout(), &loss);
    EncodedImage file = encode_image(target.name, image, target.axes());
    file.loss = joined_losses(loss, file.loss);
    return {image.desc(), std::move(file)};
}

void add_output(OutputFiles& files, const std::string& path, const EncodedImage& file) {
    warn_of_loss(path, file.loss);
    files.add(path, file.bytes);
}

void commit_after_report(OutputFiles& files) {
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
        throw Error(ErrorCode::file, "cannot write the standard output");
    files.commit();
}

}  // namespace texelink::cli
