# shellcheck shell=bash
# Sourced by .ci/run: installs the tools that it needs, and puts them on PATH.

conda=(buf=1.66.0 golangci-lint=2.12.2 grpcurl=1.9.3 docker-compose=5.5.1 shellcheck=0.11.0 python=3.12 pip)
python=(kubernetes-validate==1.37.0 pytest==9.2.0 ruff==0.17.8 mypy==2.5.0 cryptography==51.0.1 base58==2.1.1 protobuf==7.37.1 langgraph==1.3.6 mcp==2.4.1 pyjwt==2.15.1)
debian=(chromium curl openssl busybox iproute2 nftables systemd prometheus)

# The directory is named for its contents, so a change of version starts a new one.
tools=${XDG_CACHE_HOME:-$HOME/.cache}/cellward-ci/$(echo "${conda[*]} ${python[*]}" | sha256sum | cut -c1-12)
if [ ! -e "$tools/complete" ]; then
	rm -rf "$tools"
	micromamba create --quiet --yes --prefix "$tools" --channel conda-forge "${conda[@]}"
	"$tools/bin/python" -m pip install --quiet --root-user-action=ignore "${python[@]}"
	touch "$tools/complete"
fi
export PATH=$tools/bin:$PATH

# golangci-lint keeps findings with their paths, so two checkouts cannot share a cache.
GOLANGCI_LINT_CACHE=${tools%/*}/lint/$(pwd -P | sha256sum | cut -c1-12)
export GOLANGCI_LINT_CACHE

# Node, for the page; MCP's reference servers, for the tests tagged "outside"; and the Dockerfile's linter.
node=nodejs=22.22.3
npm=(@modelcontextprotocol/server-filesystem@2026.8.31 @modelcontextprotocol/server-everything@2026.8.31 dockerfile-utils@0.16.3)
servers=${tools%/*}/$(echo "$node ${npm[*]}" | sha256sum | cut -c1-12)
export PATH=$servers/bin:$PATH
if [ ! -e "$servers/complete" ]; then
	rm -rf "$servers"
	micromamba create --quiet --yes --prefix "$servers" --channel conda-forge "$node"
	npm install --silent --global --ignore-scripts --prefix "$servers" "${npm[@]}"
	touch "$servers/complete"
fi

if ! dpkg --status "${debian[@]}" >/dev/null 2>&1; then
	apt-get update -qq
	# Only promtool is wanted of Prometheus, so no service may be started.
	policy=/usr/sbin/policy-rc.d
	if [ ! -e $policy ]; then
		printf '#!/bin/sh\nexit 101\n' >$policy
		chmod +x $policy
	else
		policy=
	fi
	DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${debian[@]}" >/dev/null
	rm -f "$policy"
fi
