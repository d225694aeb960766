#!/usr/bin/env bash
# The MCP client against the real servers, the official SDK and the conformance suite.
. .ci/lib
need jq # for the examples in the docs

node_version=22.22.3
packages=(
	@modelcontextprotocol/server-everything@2026.8.31
	@modelcontextprotocol/server-filesystem@2026.8.31
	@modelcontextprotocol/server@2.6.0
	@modelcontextprotocol/node@2.1.2
	@modelcontextprotocol/conformance@0.1.16
	zod@4.6.7
)
dir=${XDG_CACHE_HOME:-$HOME/.cache}/solo-ci/mcp
mkdir -p "$dir"

PATH=$dir/node/bin:$PATH
if ! node -e 'process.exit(parseInt(process.versions.node) >= 22 ? 0 : 1)' 2>/dev/null; then
	command -v micromamba >/dev/null || { echo "the MCP tests need Node 22 or later, or micromamba to install it" >&2 && exit 1; }
	micromamba create -q -y -p "$dir/node" -c conda-forge "nodejs=$node_version"
	hash -r
fi
if [ "$(cat "$dir/installed" 2>/dev/null)" != "${packages[*]}" ]; then
	npm install --prefix "$dir" --save-exact --ignore-scripts --no-audit --no-fund --loglevel=error "${packages[@]}"
	echo "${packages[*]}" >"$dir/installed"
fi
cp testdata/mcp/*.mjs "$dir" # where their imports are found

SOLO_TEST_MCP=$dir go test -count=1 -parallel=2 -run '^(TestMCPReal|TestExtDocs)' "$@" .
