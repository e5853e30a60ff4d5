#!/usr/bin/env bash
# Installs the last commit as a user would, with `go install` from a git URL and from
# a release archive, and has each binary run `up` and a drill outside the checkout.
#
#   deploy/check-install.sh [PORT]
#
# `up` takes PORT (24600 by default) and the next 300 ports on loopback.
set -euo pipefail

module=github.com/cellward/cellward
version=v0.0.0-installed
port=${1:-24600}
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
up=

stop_up() {
	local pid=$up
	up=
	[[ -z $pid ]] || { kill "$pid" && wait "$pid"; }
}
trap 'stop_up || true; rm -rf "$scratch"' EXIT

fail() {
	echo "check-install.sh: $*" >&2
	exit 1
}

# The made-up version must stay out of the user's module cache, so this has a cache
# of its own, which it fills from the user's where it can. It compiles as release.sh
# does, so that the two share their work.
go_install() {
	git config --file "$scratch/gitconfig" "url.file://$scratch/source.insteadOf" "https://$module"
	(cd "$scratch" && GIT_CONFIG_GLOBAL=$scratch/gitconfig GIT_ALLOW_PROTOCOL=file \
		GOPRIVATE=${module%/*} GONOPROXY=${module%/*} GOSUMDB=off \
		GOPROXY="file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)" \
		GOMODCACHE=$scratch/modules GOBIN=$scratch/gobin CGO_ENABLED=0 \
		go install -modcacherw -trimpath "$module/cmd/cellward@$version")
}

unpack_release() {
	DIST=$scratch/dist "$scratch/source/deploy/release.sh" "$version" "$(go env GOOS)/$(go env GOARCH)"
	(cd "$scratch/dist" && shasum -a 256 --check SHA256SUMS)
	mkdir "$scratch/unpacked"
	tar -xzf "$scratch"/dist/*.tar.gz -C "$scratch/unpacked" --strip-components 1
}

# try_out DIR runs DIR/cellward as a user with an empty home.
try_out() {
	local home reply deadline=$((SECONDS + 60))
	home=$(mktemp -d "$scratch/home.XXXXXX")
	local cellward=(env -i "HOME=$home" "TMPDIR=$home" "PATH=$1:/usr/bin:/bin" cellward)
	cd "$home"
	echo "== $1/cellward"
	[[ $("${cellward[@]}" version) == "cellward $version "* ]] || fail "the version is not $version"

	"${cellward[@]}" up --port "$port" </dev/null &
	up=$!
	# Until up has saved its cells, --cell fails without dialling the default port.
	until "${cellward[@]}" status --cell one >/dev/null 2>&1; do
		{ kill -0 "$up" && ((SECONDS < deadline)); } || fail "up did not start the cells"
		sleep 0.2
	done
	"${cellward[@]}" ask --timeout 30s 'librarian@two, remember that the weather in Oslo is raining'
	reply=$("${cellward[@]}" ask --timeout 30s 'librarian@two, what is the weather?')
	[[ $reply == *"Oslo is raining"* ]] || fail "the librarian replied: $reply"
	stop_up || fail "up did not stop cleanly"

	"${cellward[@]}" drill leader-kill
}

git clone --quiet --no-tags "$root" "$scratch/source"
git -C "$scratch/source" tag "$version"
go_install
unpack_release
rm -rf "$scratch/source" "$scratch/modules"
try_out "$scratch/gobin"
try_out "$scratch/unpacked"
echo "Both binaries ran up and a drill."
