#!/usr/bin/env bash
# Checks each file in deploy/ with its own tool, and then runs their command lines in
# network namespaces, which takes root. It installs nothing: docs/deploy.md lists
# what it needs. $CELLWARD_BIN names a binary to use instead of building one.
set -euo pipefail

missing=()
for tool in go shellcheck dockerfile-utils docker-compose kubernetes-validate promtool systemd-analyze ip nft busybox curl openssl; do
	command -v "$tool" >/dev/null || missing+=("$tool")
done
if ((${#missing[@]})); then
	echo "check.sh: not on PATH: ${missing[*]}; see docs/deploy.md" >&2
	exit 1
fi

[[ -z ${CELLWARD_BIN-} ]] || CELLWARD_BIN=$(realpath "$CELLWARD_BIN")
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

step() {
	echo "== $*"
	"$@"
}

# systemd-analyze wants the unit's program to exist, and exits 0 on a misspelt setting.
verify_unit() {
	local complaints
	sed "s|^ExecStart=/usr/local/bin/cellward |ExecStart=$CELLWARD_BIN |" "$1" >"$scratch/cellward.service"
	if ! complaints=$(systemd-analyze verify --man=no "$scratch/cellward.service" 2>&1) || [[ $complaints == *cellward.service* ]]; then
		echo "$complaints" >&2
		return 1
	fi
	systemd-analyze security --offline=yes --threshold=20 --no-pager "$1" | tail -n 1
}

# dockerfile-utils exits 0 on a warning.
lint_dockerfile() {
	local complaints
	if ! complaints=$(dockerfile-utils lint "$1") || [[ -n $complaints ]]; then
		echo "$complaints" >&2
		return 1
	fi
}

[[ -n ${CELLWARD_BIN-} ]] || step go build -o "${CELLWARD_BIN:=$scratch/cellward}" ./cmd/cellward
export CELLWARD_BIN

step shellcheck deploy/*.sh
step lint_dockerfile deploy/Dockerfile
step docker-compose --file deploy/compose.yaml config --quiet
step kubernetes-validate --strict deploy/kubernetes/cellward.yaml
step verify_unit deploy/systemd/cellward.service
step promtool check config deploy/prometheus/prometheus.yaml
step promtool test rules deploy/prometheus/alerts_test.yaml
step go test -tags netns -count=1 -timeout=5m ./conformance/netns
