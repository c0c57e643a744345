#pragma once

#include <optional>
#include <string>

namespace texelink {

/// Gives an environment variable a value, or takes it away, for as long as this lives.
class ScopedVariable {
public:
    ScopedVariable(std::string name, const std::optional<std::string>& value);
    ScopedVariable(const ScopedVariable&) = delete;
    ScopedVariable& operator=(const ScopedVariable&) = delete;
    ~ScopedVariable();

private:
    std::string name_;
    std::optional<std::string> before_;
};

}  // namespace texelink
