#!/usr/bin/env bash
# Runs samples/02-window on a private X server. It leaves the first frame as triangle.png, and a dump of the window,
# once that has been made smaller and has followed, as resized.xwd.
set -euo pipefail

Xvfb -displayfd 3 -screen 0 800x600x24 -nolisten tcp 3>display 2>/dev/null &
server=$!
trap 'kill "$server" ${sample:+"$sample"} 2>/dev/null || true' EXIT
until [[ -s display ]]; do sleep 0.05; done
DISPLAY=":$(<display)"
export DISPLAY VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation

triangle &
sample=$!
window=$(xdotool search --sync --onlyvisible --pid "$sample" --name triangle)
xdotool windowsize --sync "$window" 330 220

# The triangle turns, so each new picture is a new frame. A few of the old size may still be on their way.
last=
for ((pictures = 0; pictures < 8; )); do
    xwd -silent -id "$window" -out resized.xwd
    now=$(md5sum <resized.xwd)
    [[ $now == "$last" ]] || pictures=$((pictures + 1))
    last=$now
    sleep 0.05
done
triangle 1
