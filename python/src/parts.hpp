#pragma once

// The parts of the binding that stand on images and arrays: files, scenes and windows.

#include <optional>
#include <string>

#include "session.hpp"

namespace texelink::python {

/// From os.fsencode(), since a file's name need not be UTF-8.
inline std::string path_of(const nb::bytes& path) { return {path.c_str(), path.size()}; }

/// without_gil(), for work that gives something.
template <class Work>
auto result_without_gil(Work work) {
    std::optional<decltype(work())> result;
    without_gil([&] { result.emplace(work()); });
    return std::move(result).value();
}

void bind_host(nb::module_& module);
void bind_scenes(nb::module_& module);
void bind_windows(nb::module_& module);

}  // namespace texelink::python
