#!/usr/bin/env bash
# Opens the viewer on a private X server, works it, and leaves dumps of its window in the current folder.
set -euo pipefail

Xvfb -displayfd 3 -screen 0 1000x700x24 -nolisten tcp 3>display 2>/dev/null &
server=$!
trap 'kill "$server" ${viewer:+"$viewer"} 2>/dev/null || true' EXIT
until [[ -s display ]]; do sleep 0.05; done
DISPLAY=":$(<display)"
export DISPLAY

# kernel EXPRESSION: saves a kernel that shows it.
kernel() {
    cat >live.cu <<EOF
#include <texelink/surface.cuh>
#include <texelink/texture.cuh>
__global__ void live(texelink::Texture2D<> photo, texelink::Surface2D<> out, float span) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    const float4 color = photo.sample({span * x / out.width(), span * y / out.height()});
    out.store($1, x, y);
}
EOF
}
kernel color
texelink view live.cu tex:cat.png surf:out.png,size=120x80 f32:2 --executor cpu --validate --size 900x500 >commands 2>errors &
viewer=$!
window=$(timeout 60 xdotool search --sync --onlyvisible --pid "$viewer" --name live.cu)

# settle NAME: waits until the window differs from the last dump, and then stays as it is for a second.
last=
settle() {
    local now before='' still=0
    while sleep 0.25; do
        xwd -silent -id "$window" -out "$1.xwd"
        now=$(md5sum <"$1.xwd")
        if [[ $now == "$before" ]]; then still=$((still + 1)); else still=0; fi
        [[ $still -ge 4 && $now != "$last" ]] && break
        before=$now
    done
    last=$now
}

# click X Y [BUTTON]: held, since a click within one frame is lost on older Dear ImGui.
click() { xdotool mousemove --window "$window" "$1" "$2" sleep 0.3 mousedown "${3:-1}" sleep 0.4 mouseup "${3:-1}" sleep 0.3; }

xdotool windowfocus --sync "$window" key h mousemove --window "$window" 600 240
settle opened
xdotool key Right
settle wrapped
xdotool click 4 sleep 0.3 click 4
settle zoomed
click 600 240
settle picked
xdotool key Tab windowsize --sync "$window" 800 460 mousemove 990 690
settle resized
xdotool key c

kernel colour
until grep -q 'live.cu(6)' errors; do sleep 0.1; done
settle broken
kernel '{color.z, color.y, color.x, 1}'
settle mended
xdotool key S sleep 0.3 key Escape Tab h
settle unpicked

# The input's thumbnail, the Preview tab, a mirror across and down, a region, and then its values as a file.
click 380 375
click 270 46
click 215 146
xdotool mousemove --window "$window" 540 150 keydown shift sleep 0.3 mousedown 1 sleep 0.3 \
    mousemove --window "$window" 580 175 sleep 0.3 mouseup 1 keyup shift
settle previewed
xdotool key c W sleep 0.3 key Escape
wait "$viewer"
viewer=
cat errors >&2
