# shellcheck shell=bash disable=SC2154
# Sourced after setup.sh. Installs the pinned Python tools, and sets $python_tools to their folder of programs.

[[ $route == conda ]] || fail "Python's tools are pinned, and need micromamba, mamba or conda on PATH"
python_prefix=$(conda_env python) || exit
python_tools=$python_prefix/bin

# Adds the target texelink_python to $build, for the pinned Python.
configure_python() {
    build_target build.ninja
    [[ -e $build/python/.configured && $(<"$build/python/.configured") == "$python_prefix" ]] &&
        grep -qx TEXELINK_BUILD_PYTHON:BOOL=ON "$build/CMakeCache.txt" && return
    flock "$build/.lock" cmake "$build" -U 'NB_*' -DTEXELINK_BUILD_PYTHON=ON "-DPython_EXECUTABLE=$python_tools/python" \
        "-Dnanobind_DIR=$("$python_tools/python" -m nanobind --cmake_dir)" "-DDLPACK_FOLDER=$python_prefix/include" \
        >"$build/configure.log" 2>&1 || { cat "$build/configure.log" >&2; fail "could not configure the Python module"; }
    echo "$python_prefix" >"$build/python/.configured"
}

# Builds the stand-in for NVIDIA's driver, and names it to the tests.
use_python_double() {
    configure_python
    build_target texelink_python_double
    export TEXELINK_TEST_DOUBLE=$build/python/tests/double/libtexelink_python_double.so
}
