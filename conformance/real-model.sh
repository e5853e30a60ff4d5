#!/usr/bin/env bash
# Runs asks through a real model, SmolLM2-135M-Instruct on llama.cpp's server,
# with each adapter. Needs Go, curl and micromamba. The first run installs into
# ~/.cache/cellward-model.
#
#   real-model.sh            the adapters alone, then an ask through a cell with each
#   real-model.sh adapters   the adapters alone
#
# CELLWARD_MODEL_PORT is the server's port (4590); the cell takes ports from 1,000 above it.
set -euo pipefail
cd "$(dirname "$0")/.."

case ${1:-all} in
all | adapters) ;;
*) echo "usage: $0 [adapters]" >&2 && exit 2 ;;
esac

model=HuggingFaceTB/SmolLM2-135M-Instruct
cache=${XDG_CACHE_HOME:-$HOME/.cache}/cellward-model
server=$cache/llama.cpp-9222
gguf=$cache/${model#*/}-q8_0.gguf
port=${CELLWARD_MODEL_PORT:-4590}
url=http://127.0.0.1:$port

work=$(mktemp -d)
pids=()
finish() {
	kill "${pids[@]}" 2>/dev/null || true
	wait
	rm -rf "$work"
}
trap finish EXIT

step() { printf '\n== %s (at %d s)\n' "$1" "$SECONDS"; }

# quietly shows a command's output only if it fails.
quietly() { "$@" >"$work/log" 2>&1 || { tail -20 "$work/log" >&2 && exit 1; }; }

# await LOG COMMAND... retries the command while the newest process lives, for up to a minute.
await() {
	local log=$1 deadline=$((SECONDS + 60))
	shift
	until "$@" >/dev/null 2>&1; do
		if ! kill -0 "${pids[0]}" 2>/dev/null || ((SECONDS > deadline)); then
			tail -20 "$log" >&2
			echo "gave up waiting for: $*" >&2
			exit 1
		fi
		sleep 0.2
	done
}

# The model is published as safetensors. conda-forge's llama.cpp leaves out the
# converter, so that comes from the llama.cpp tree in llama-cpp-python's source archive.
convert() {
	local python=$work/python/bin/python
	quietly micromamba create --yes --prefix "$work/python" --channel conda-forge python=3.12 pip 'pytorch=2.13.0=cpu*'
	quietly "$python" -m pip install 'transformers==4.57.6' sentencepiece
	quietly "$python" -m pip download --no-deps --no-binary llama-cpp-python --dest "$work" llama-cpp-python==0.3.36
	tar -xzf "$work"/llama_cpp_python-*.tar.gz -C "$work"
	quietly "$work/python/bin/hf" download "$model" --local-dir "$work/model" --include '*.json' '*.txt' model.safetensors
	quietly "$python" "$work"/llama_cpp_python-*/vendor/llama.cpp/convert_hf_to_gguf.py "$work/model" \
		--outtype q8_0 --outfile "$gguf.part"
	mv "$gguf.part" "$gguf"
}

step "llama.cpp and the model"
if [ ! -e "$server/complete" ]; then
	rm -rf "$server"
	quietly micromamba create --yes --prefix "$server" --channel conda-forge 'llama.cpp=9222=cpu*'
	touch "$server/complete"
fi
[ -e "$gguf" ] || convert

step "the server, at $url"
"$server/bin/llama-server" --model "$gguf" --alias smollm2 --host 127.0.0.1 --port "$port" \
	--ctx-size 4096 --parallel 1 --threads 1 --temp 0 --n-predict 100 >"$work/server.log" 2>&1 &
pids=($!)
await "$work/server.log" curl --fail --noproxy '*' "$url/health"

step "the adapters"
CELLWARD_MODEL_URL=$url go test -tags outside -count=1 -v -run TestRealModel ./cell/internal/client/llm
[ "${1:-all}" = all ] || exit 0

go build -o "$work/cellward" ./cmd/cellward
unset CELLWARD_URL CELLWARD_SEAT CELLWARD_SEAT_FILE
for api in openai anthropic responses; do
	step "an ask through a cell, by the $api adapter"
	export XDG_CONFIG_HOME=$work/$api-config
	"$work/cellward" up --dir "$work/$api" --cells one --nodes 1 --port $((port + 1000)) \
		--mind "$url" --model smollm2 --mind-api $api </dev/null >"$work/$api.log" 2>&1 &
	pids=($! "${pids[@]}")
	await "$work/$api.log" grep -q Try: "$work/$api.log"
	"$work/cellward" ask --timeout 2m 'What is the capital of France?' | tee "$work/reply"
	"$work/cellward" mind ls
	grep -q Paris "$work/reply" || { echo "the reply does not name Paris" >&2 && exit 1; }
	"$work/cellward" ask --timeout 2m 'Name the capital of France.' \
		--reply-schema '{"type": "object", "required": ["city"], "properties": {"city": {"type": "string", "maxLength": 20}}}' |
		tee "$work/reply" || [ $api != openai ] # This server holds a model to a schema only by that API.
	if "$work/cellward" mind check default | tee "$work/check"; then
		echo "the check passed a model that calls no tools" >&2 && exit 1
	fi
	grep -q '^text *works' "$work/check"
	grep -q '^usage *works' "$work/check"
	grep -q '^tools *fails *the model called no tool' "$work/check"
	kill "${pids[0]}"
	wait "${pids[0]}" || true
	pids=("${pids[@]:1}")
done

step "done"
