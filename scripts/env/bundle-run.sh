#!/usr/bin/env bash
# run [--executor cuda|cpu] [FOLDER]   check, the tests and bench, into FOLDER/report.txt (default: texelink-report)
# run texelink ARGS...                 the program itself, with the bundle's libraries
# It goes on past failures, and ends within eight minutes, or nine with Python. The steps that tell most come first, and the report is
# written after each group of them, so a run that is cut short still leaves one.
set -uo pipefail
top=$(dirname "$(readlink -f "$0")")
export LD_LIBRARY_PATH="$top/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" VK_LAYER_PATH="$top/layers" PATH="$top/bin:$PATH"
[[ ! -d $top/data ]] || export TEXELINK_TEST_DATA="$top/data"

# A container may have NVIDIA's driver where the loaders do not look.
nvidia=/usr/local/nvidia/share
if [[ -e $nvidia/vulkan/icd.d/nvidia_icd.json ]]; then
    export VK_ADD_DRIVER_FILES="$nvidia/vulkan/icd.d/nvidia_icd.json${VK_ADD_DRIVER_FILES:+:$VK_ADD_DRIVER_FILES}"
fi
if [[ -z ${__EGL_VENDOR_LIBRARY_FILENAMES:-} ]]; then
    export __EGL_VENDOR_LIBRARY_DIRS="$nvidia/glvnd/egl_vendor.d:/etc/glvnd/egl_vendor.d:/usr/share/glvnd/egl_vendor.d"
fi

[[ ${1:-} != texelink ]] || exec "$@"
executor=cuda
if [[ ${1:-} == --executor ]]; then
    executor=${2:?--executor takes cuda or cpu}
    shift 2
fi
mkdir -p "${1:-texelink-report}" && cd "${1:-texelink-report}" || exit 2
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
export TEXELINK_KERNEL_CACHE=$logs/kernel-cache
steps=()

# step NAME SECONDS COMMAND...: starts it in the background.
step() {
    local name=$1 limit=$2
    shift 2
    steps+=("$name")
    (
        start=$SECONDS
        timeout --kill-after=3 "$limit" "$@" >"$logs/$name" 2>&1
        status=$?
        verdict=$([[ $status == 0 ]] && echo ok || echo "FAILED (status $status)")
        ! grep -q '^0 passed, 0 failed' "$logs/$name" || verdict=skipped
        printf '%-34s %4d s  %s\n' "$name" $((SECONDS - start)) "$verdict" >"$logs/$name.verdict"
    ) &
}

# Waits for the steps that have been started, and writes the report so far.
report() {
    wait
    [[ ! -d $top/test-output/screenshots ]] || cp -r "$top/test-output/screenshots" .
    {
        for name in "${steps[@]}"; do cat "$logs/$name.verdict"; done | tee "$logs/summary"
        cat "$logs/gpu"
        for name in "${steps[@]}"; do printf '\n==== %s\n%s\n' "$name" "$(<"$logs/$name")"; done
    } >report.txt
}

timeout 5 nvidia-smi --query-gpu=name,driver_version --format=csv >"$logs/gpu" 2>/dev/null
step info 15 texelink info --executor "$executor"
step info-in-queue 15 texelink info --executor "$executor" --in-queue
step main-job 30 texelink render scene --executor "$executor" --transport shared -o scene.png
report

# A fault ends CUDA for its process, so each part has its own.
step record 120 texelink check queries --executor "$executor" --record recording.json
for part in sharing textures surfaces conversions builtins formats; do step "check-$part" 120 texelink check "$part" --executor "$executor"; done
step check-in-queue 120 texelink check sharing formats --executor "$executor" --transport shared --in-queue
report

# has_python: whether this bundle has a wheel that the host's Python can use. If so, it is unpacked for the steps.
has_python() {
    local wheel nvrtc
    wheel=$(compgen -G "$top/python/*.whl") || return
    if ! python3 -c 'import sys, pytest, torch; sys.exit("-cp%d%d-" % sys.version_info[:2] not in sys.argv[1])' "$wheel" 2>/dev/null; then
        steps+=(python)
        echo "${wheel##*/} needs python3 of its own version, with PyTorch and pytest" >"$logs/python"
        printf '%-34s %4d s  %s\n' python 0 skipped >"$logs/python.verdict"
        return 1
    fi
    export PYTHONPATH="$logs/site${PYTHONPATH:+:$PYTHONPATH}" PYTHONUNBUFFERED=1
    python3 -m zipfile -e "$wheel" "$logs/site"
    # The bundle has no room for NVRTC. The package finds that of a PyTorch for CUDA 13 by itself, but not one for 12.
    nvrtc=$(python3 -c 'import glob, nvidia; print(glob.glob(nvidia.__path__[0] + "/cuda_nvrtc/lib/libnvrtc.so.12")[0])' 2>/dev/null) || return 0
    python3=(env "TEXELINK_NVRTC=${TEXELINK_NVRTC:-$nvrtc}" "LD_LIBRARY_PATH=$LD_LIBRARY_PATH:${nvrtc%/*}" python3)
}
python=
python3=(python3)
! has_python || python=$top/share/texelink/python

# The double and the toolkit's tests learn nothing from a GPU.
[[ ! -e recording.json ]] || step recording-against-cpu 50 texelink check --executor cpu --replay recording.json
# The test of manifests imitates a machine, whose own the variables above would hide.
left_out='-tce=ptxas*,a manifest counts*,bench checks*,*[cuda double],*[queue double]'
in_one_folder=
for source in "$top"/share/texelink/tests/*/*_test.cpp; do
    file=${source##*/tests/}
    name=${file%_test.cpp}
    # It needs the checkout.
    [[ $file != docs/manual_test.cpp ]] || continue
    # The tests that use a shell all work in one folder, so they take turns.
    if grep -q cli/shell.hpp "$source"; then
        in_one_folder+=",*/$file"
        continue
    fi
    case $file in
    cli/* | inspector/* | screenshots/*) program=texelink-tool-tests ;;
    *) program=texelink-tests ;;
    esac
    step "tests-${name/\//-}" 150 "$program" "-sf=*/$file" "$left_out"
done
step tests-in-a-shell 150 texelink-tool-tests "-sf=${in_one_folder#,}" "$left_out"
[[ -z $python ]] || step tests-python 150 "${python3[@]}" -m pytest -q -ra -p no:cacheprovider "$python/tests"
report

# At full size, a rehearsal on few cores would run out of time.
shrink=$([[ $executor == cpu ]] && echo 4 || echo 1)
step bench 70 texelink bench --rounds 11 --executor "$executor" --shrink "$shrink"
wait
[[ -z $python ]] || step bench-python 60 "${python3[@]}" "$python/benchmarks/speed.py" --executor "$executor" --shrink "$shrink"
wait
# The cpu executor's scaling, whichever executor is under test, and the cores that it had.
step bench-all-cores 12 texelink bench all-cores all-cores-memory --rounds 11 --executor cpu
wait
lscpu 2>/dev/null | grep -E '^(Model name|CPU\(s\)|Thread|Core|Socket|NUMA node\(s\))' >>"$logs/bench-all-cores"
step bench-one-connection 15 env CUDA_DEVICE_MAX_CONNECTIONS=1 texelink bench waits --executor "$executor"
wait
step bench-in-queue 20 texelink bench in-queue in-queue-shaders --rounds 11 --executor "$executor" --in-queue
report

if [[ $executor == cuda ]] && command -v compute-sanitizer >/dev/null; then
    step sanitized-main-job 60 compute-sanitizer --error-exitcode 1 texelink-tool-tests '-tc=the main job*[cuda]'
    step sanitized-hand-off 60 compute-sanitizer --error-exitcode 1 texelink-tests '-tc=typed*[cuda],frames in flight*[cuda]'
    report
fi

cat "$logs/summary"
echo "the whole report is in $PWD/report.txt"
! grep -q FAILED "$logs/summary"
