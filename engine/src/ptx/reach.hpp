#pragma once

#include <cstddef>
#include <set>
#include <vector>

#include "ptx/module.hpp"

namespace texelink::ptx {

/// What of its module a kernel may use.
struct Reach {
    std::vector<const Function*> functions;  ///< The kernel first. Those that are only declared are among them.
    std::set<std::size_t> variables;         ///< Those that an instruction names, as indices into Module::variables.
};

/// A function is reached by its name, or through a table that a variable begins with.
Reach reach_of(const Module& module, const Function& kernel);

}  // namespace texelink::ptx
