#!/usr/bin/env bash
# Runs samples/05-live on a private X server, clicks on its picture, and leaves dumps of its window in the current folder.
set -euo pipefail

Xvfb -displayfd 3 -screen 0 1200x700x24 -nolisten tcp 3>display 2>/dev/null &
server=$!
trap 'kill "$server" ${sample:+"$sample"} 2>/dev/null || true' EXIT
until [[ -s display ]]; do sleep 0.05; done
DISPLAY=":$(<display)"
export DISPLAY VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation

ripples &
sample=$!
window=$(xdotool search --sync --onlyvisible --pid "$sample" --name ripples)

# watch NAME CHANGES STILL: dumps the window until it has changed so many times, and then stayed as it is so many.
watch() {
    local now before='' changes=0 still=0
    while ((changes < $2 || still < $3)); do
        sleep 0.15
        xwd -silent -id "$window" -out "$1.xwd"
        now=$(md5sum <"$1.xwd")
        if [[ $now == "$before" ]]; then still=$((still + 1)); else still=0 changes=$((changes + 1)); fi
        before=$now
    done
}

watch moving 8 0
xdotool windowfocus --sync "$window" mousemove --window "$window" 600 300 click 1
watch picked 1 8
# The first closes the explanation.
xdotool key Escape sleep 0.3 key Escape
wait "$sample"
sample=
