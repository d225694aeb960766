#!/usr/bin/env bash
# The suite under the race detector, with the binary that it drives built the same way.
. .ci/lib
need gcc libc6-dev

tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
export CGO_ENABLED=1 # the detector needs it; solo does not
go build -race -o "$tmp/solo" .
# Reports go to files, since a test may expect solo to fail and not read why.
status=0
GORACE="log_path=$tmp/race atexit_sleep_ms=0" SOLO_TEST_BINARY=$tmp/solo go test -race -count=1 -short -parallel=4 -timeout 20m "$@" . || status=$?
if compgen -G "$tmp/race.*" >/dev/null; then
	cat "$tmp"/race.*
	exit 1
fi
exit "$status"
