#!/usr/bin/env bash
# Builds release archives, and their checksums in SHA256SUMS.
#
#   deploy/release.sh VERSION [OS/ARCH...]
#
# With no platform named it builds all four. They go to $DIST, or else to dist/.
set -euo pipefail

supported=(linux/amd64 linux/arm64 darwin/amd64 darwin/arm64)

usage() {
	printf 'release.sh: %s\nusage: deploy/release.sh VERSION [OS/ARCH...]\n' "$1" >&2
	exit 2
}

[[ ${1-} =~ ^v?[0-9]+\.[0-9]+\.[0-9]+([-+][0-9A-Za-z.+-]+)?$ ]] || usage "give a version, such as v1.2.3"
version=v${1#v}
shift
(($#)) || set -- "${supported[@]}"
for platform; do
	[[ $platform != *" "* && " ${supported[*]} " == *" $platform "* ]] || usage "$platform is not one of ${supported[*]}"
done

root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${DIST:=$root/dist}"
dist=$(cd "$DIST" && pwd)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
umask 022
cd "$root"

for platform; do
	os=${platform%/*} arch=${platform#*/}
	name=cellward_${version}_${os}_${arch}
	echo "building $name" >&2
	mkdir -p "$stage/$name"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags "-s -w -X main.version=$version" \
		-o "$stage/$name/cellward" ./cmd/cellward
	cp LICENSE deploy/prometheus/alerts.yaml "$stage/$name/"
	if [[ $os == linux ]]; then
		cp deploy/systemd/cellward.{service,env} "$stage/$name/"
	fi
	# Unpacked by root, the files must not belong to whoever has the builder's uid.
	COPYFILE_DISABLE=1 tar -C "$stage" --owner=0 --group=0 --numeric-owner -czf "$dist/$name.tar.gz" "$name"
done

# The sums cover archives of this version from earlier runs too.
cd "$dist"
if command -v sha256sum >/dev/null; then
	sha256sum "cellward_${version}_"*.tar.gz
else
	shasum -a 256 "cellward_${version}_"*.tar.gz
fi | tee SHA256SUMS
