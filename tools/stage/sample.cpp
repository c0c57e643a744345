#include "stage/sample.hpp"

#include "support/text.hpp"

namespace texelink::stage {

std::vector<std::string> sample_names(const std::vector<Sample>& samples) {
    std::vector<std::string> names;
    for (const Sample& sample : samples) names.push_back(sample.subject.name);
    return names;
}

Sample find_sample(const std::vector<Sample>& samples, std::string_view name) {
    return samples[index_of(name, sample_names(samples), "sample")];
}

}  // namespace texelink::stage
