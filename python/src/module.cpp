#include <nanobind/nanobind.h>

NB_MODULE(_native, module) { module.attr("__version__") = TEXELINK_VERSION; }
