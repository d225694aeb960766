#!/usr/bin/env bash
# The test suite, built for Windows and run under Wine.
. .ci/lib
have_reference "the Wine tests" || exit 0
# The preloader reserves Windows' fixed addresses. Without it Linux puts the heap on
# one of them in about 1 of 10,000 starts, and CreateProcess gives "Internal error".
need wine wine64 wine64-preloader gcc-mingw-w64-x86-64-win32

wine_run=$SOLO_REFERENCE/platforms/wine-run
tmp=$(mktemp -d)
trap 'rm -rf "$tmp"; "$wine_run" --stop' EXIT
GOOS=windows go build -o "$tmp/solo.exe" .
SOLO_REFERENCE='' SOLO_TEST_BINARY="Z:$tmp/solo.exe" "$wine_run" --test -count=1 -short -parallel=4 "$@"
