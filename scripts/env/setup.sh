# shellcheck shell=bash
# Sourced by every entry point. Chooses the tool route, installs what is missing and builds what is stale.
# Sets $root, $route (conda or system), $build and, on the conda route, $TEXELINK_ENV. Messages go to stderr.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${TEXELINK_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/texelink}

say() { echo "texelink: $*" >&2; }
fail() { say "$*"; exit 2; }

conda_client() {
    command -v micromamba || command -v mamba || command -v conda
}

# conda_env NAME: prints the folder of the environment pinned in NAME.lock, creating it if need be.
conda_env() {
    local lock="$root/scripts/env/$1.lock" prefix
    prefix="$cache/$1-$(sha256sum "$lock" | cut -c1-12)"
    if [[ ! -e $prefix/.complete ]]; then
        mkdir -p "$cache"
        (
            flock 9
            [[ -e $prefix/.complete ]] && exit
            say "installing the pinned $1 tools into $prefix"
            rm -rf "$prefix"
            "$(conda_client)" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
                --file "$lock" >&2 && touch "$prefix/.complete"
        ) 9>"$prefix.lock" || fail "could not install the packages in $lock; TEXELINK_ROUTE=system uses apt instead"
    fi
    echo "$prefix"
}

# apt_install PACKAGE...: installs those that are missing. Fails if it lacks the means.
apt_install() {
    local missing=() as_root=() installed package
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
    for package in "$@"; do
        [[ $'\n'$installed$'\n' == *$'\n'"installed $package"$'\n'* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    say "installing with apt: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq >&2 &&
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
            "${missing[@]}" >&2
}

use_conda() {
    conda_client >/dev/null || fail "the conda route needs micromamba, mamba or conda on PATH"
    TEXELINK_ENV=$(conda_env build) || exit
    export TEXELINK_ENV PATH="$TEXELINK_ENV/bin:$PATH"
    # The loader does not search the environment. Adding, not replacing, keeps a real GPU's driver visible.
    export VK_ADD_DRIVER_FILES="$TEXELINK_ENV/share/vulkan/icd.d/lvp_icd.x86_64.json${VK_ADD_DRIVER_FILES:+:$VK_ADD_DRIVER_FILES}"
    export VK_LAYER_PATH=${VK_LAYER_PATH:-$TEXELINK_ENV/share/vulkan/explicit_layer.d}
}

use_system() {
    local packages
    command -v nvcc >/dev/null || PATH="$PATH:${CUDA_HOME:-/usr/local/cuda}/bin"
    if ! command -v apt-get >/dev/null || ! command -v nvcc >/dev/null; then
        fail "install micromamba, mamba or conda (or, on a system with apt, the CUDA toolkit), then run this again"
    fi
    mapfile -t packages <"$root/scripts/env/apt.txt"
    apt_install "${packages[@]}" || fail "install micromamba, or run as root: apt-get install ${packages[*]}"
}

# Sets $clang_host and $clang_cuda: the options with which the pinned clang reads host code, and kernels.
# shellcheck disable=SC2034
clang_options() {
    local toolkit=$TEXELINK_ENV/targets/x86_64-linux
    clang_host=(--target=x86_64-conda-linux-gnu "--gcc-toolchain=$TEXELINK_ENV" "--sysroot=$TEXELINK_ENV/x86_64-conda-linux-gnu/sysroot")
    clang_cuda=("${clang_host[@]}" -std=c++20 "-I$root/cuda" "-I$root/samples" "-I$root/tools" -xcuda --cuda-device-only --cuda-gpu-arch=sm_75
        -Wno-unknown-cuda-version -Xclang -target-sdk-version=12.8 "--cuda-path=$toolkit" -isystem "$toolkit/include/cccl"
        -nocudalib)
}

# build_target TARGET: in $build, whose last part names the CMake preset. Quiet when there is nothing to do.
build_target() {
    mkdir -p "$build"
    (
        flock 9
        local stamp
        stamp="$root ${TEXELINK_ENV:-} $(cksum <"$root/CMakePresets.json")"
        if [[ ! -e $build/build.ninja || $(cat "$build/.configured" 2>/dev/null) != "$stamp" ]]; then
            say "configuring $build"
            cmake -S "$root" --preset "${build##*/}" --fresh >"$build/configure.log" 2>&1 ||
                { cat "$build/configure.log" >&2; exit 1; }
            echo "$stamp" >"$build/.configured"
        fi
        [[ $(ninja -C "$build" -n "$1" 2>&1) == *"no work to do"* ]] || ninja -C "$build" -j "$(nproc)" "$1" >&2
    ) 9>"$build/.lock" || fail "the build failed"
}

route=${TEXELINK_ROUTE:-}
if [[ -z $route ]]; then
    route=system
    if [[ $(uname -m) == x86_64 ]] && conda_client >/dev/null; then route=conda; fi
fi
case $route in
conda) use_conda ;;
system) use_system ;;
*) fail "TEXELINK_ROUTE is '$route'; use conda or system" ;;
esac
build="$root/build/$route"
