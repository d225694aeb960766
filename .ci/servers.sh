#!/usr/bin/env bash
# Round trips against the real llama-server and Ollama, which micromamba installs on first use.
. .ci/lib
have_reference "the real servers" || exit 0
need python3 curl
SOLO_REAL_SERVERS=1 go test -count=1 -timeout 30m -run '^TestReal(Server|Ollama)' "$@" .
