# shellcheck shell=bash
# Sourced by `.ci/long servers`: installs other people's MCP servers and clients, an OAuth server and MCP's conformance kit.

conda=(nodejs=24.16.0 python=3.12 uv=0.12.21)
npm=(
	@modelcontextprotocol/conformance@0.2.0-alpha.12 @modelcontextprotocol/server-everything@2026.8.31
	@modelcontextprotocol/server-memory@2026.8.31 oidc-provider@9.16.1 @modelcontextprotocol/sdk@1.32.3
)
# Python's SDK, each with a pydantic that it can import.
sdks=("1.6.0 pydantic==2.11.7" "1.9.2 pydantic==2.11.7" "2.4.1 pydantic")
# Agents, and readers of OpenAPI, each in an environment of its own.
agents=(
	"openai openai-agents==0.30.0" "pydantic pydantic-ai-slim[mcp,openai]==2.85.0"
	"langchain langchain-mcp-adapters==0.3.2"
	"generator openapi-python-client==0.29.1" "schemathesis schemathesis==4.32.5"
)

export CELLWARD_SERVERS
CELLWARD_SERVERS=${XDG_CACHE_HOME:-$HOME/.cache}/cellward-ci/servers-$(echo "${conda[*]} ${npm[*]} ${sdks[*]} ${agents[*]}" | sha256sum | cut -c1-12)
export PATH=$CELLWARD_SERVERS/bin:$CELLWARD_SERVERS/node_modules/.bin:$PATH
if [ ! -e "$CELLWARD_SERVERS/complete" ]; then
	rm -rf "$CELLWARD_SERVERS"
	micromamba create --quiet --yes --prefix "$CELLWARD_SERVERS" --channel conda-forge "${conda[@]}"
	npm install --silent --ignore-scripts --prefix "$CELLWARD_SERVERS" "${npm[@]}"
	for pair in "${sdks[@]}"; do
		read -r sdk pydantic <<<"$pair"
		uv venv --quiet --python "$CELLWARD_SERVERS/bin/python" "$CELLWARD_SERVERS/mcp-$sdk"
		uv pip install --quiet --python "$CELLWARD_SERVERS/mcp-$sdk" "mcp==$sdk" "$pydantic"
	done
	for pair in "${agents[@]}"; do
		read -r name package <<<"$pair"
		uv venv --quiet --python "$CELLWARD_SERVERS/bin/python" "$CELLWARD_SERVERS/$name"
		uv pip install --quiet --python "$CELLWARD_SERVERS/$name" "$package"
	done
	touch "$CELLWARD_SERVERS/complete"
fi
