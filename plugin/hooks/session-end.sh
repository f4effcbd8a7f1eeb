#!/bin/sh
# Claude Code gives this hook about a second and a half, so the scan is left to run on its own.
command -v signkeeper >/dev/null 2>&1 || exit 0

# macOS has no setsid; there, nohup is what lets the scan outlive the terminal.
detach=$(command -v setsid || command -v nohup)
${detach:+"$detach"} signkeeper extract </dev/null >/dev/null 2>&1 &
exit 0
