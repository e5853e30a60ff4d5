#!/usr/bin/env bash
# Writes the files beside this one again, with the first release as git has it.
set -euo pipefail
cd "$(dirname "$0")/../../.."
release=6cb78dc

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git archive "$release" | tar -x -C "$work"
go -C "$work" build -o "$work/release" ./cmd/cellward

# No rule may keep a hold open for more than 30 days, and these holds must stay open
# for as long as the test is run. This build sets that one rule, and does nothing else.
sed -i.was 's/longestHold  = 30 /longestHold  = 36500 /' "$work/cell/internal/level/level.go"
go -C "$work" build -o "$work/long-holds" ./cmd/cellward

go test ./conformance/ops -count 1 -run '^TestWhatTheReleaseWroteOpensWhole$' -remake-released "$work"
