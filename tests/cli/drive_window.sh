#!/usr/bin/env bash
# Opens the viewer on a private X server, works it, and leaves dumps of its window in the current folder.
set -euo pipefail

Xvfb -displayfd 3 -screen 0 800x600x24 -nolisten tcp 3>display 2>/dev/null &
server=$!
trap 'kill "$server" ${viewer:+"$viewer"} 2>/dev/null || true' EXIT
until [[ -s display ]]; do sleep 0.05; done
DISPLAY=":$(<display)"
export DISPLAY

texelink view scene --executor cpu --validate --size 480x320 --set spin=0 &
viewer=$!
window=$(timeout 60 xdotool search --sync --onlyvisible --pid "$viewer")

# settle FILE: waits until the window differs from the last dump, and then stays as it is for 1.5 s.
last=$(head -c 4096 /dev/zero | md5sum)
settle() {
    local now before='' still=0
    while sleep 0.5; do
        xwd -silent -id "$window" -out "$1"
        now=$(tail -c 384000 "$1" | md5sum)
        if [[ $now == "$before" ]]; then still=$((still + 1)); else still=0; fi
        [[ $still -ge 3 && $now != "$last" && $(tail -c 4096 "$1" | tr -d '\0\377' | wc -c) != 0 ]] && break
        before=$now
    done
    last=$now
}
# Held, since a key that goes down and up within one frame is lost on older Dear ImGui.
press() { xdotool keydown "$1" sleep 0.4 keyup "$1"; }

xdotool windowfocus --sync "$window" mousemove --window "$window" 390 20
settle opened.xwd
press Tab
settle hidden.xwd
xdotool windowsize --sync "$window" 400 240
settle resized.xwd
xdotool mousemove --window "$window" 300 100 sleep 0.3 mousedown 1 sleep 0.3 mousemove_relative -- -120 20 sleep 0.5 mouseup 1
settle dragged.xwd
press Escape
wait "$viewer"
viewer=
