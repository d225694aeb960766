#!/usr/bin/env bash
# The release: every target, each way to install it, the rescue shell, and the
# completions in real shells.
. .ci/lib
need make git curl wget dash zsh fish tmux busybox-static groff-base openssl perl shellcheck util-linux

tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT

shellcheck -x scripts/*.sh .ci/run .ci/lib .ci/*.sh
shellcheck -s sh testdata/eval/*.sh
go run github.com/rhysd/actionlint/cmd/actionlint@v1.7.7

# Debian has no PowerShell. Without it, its tests are the only ones that may skip.
powershell=${XDG_CACHE_HOME:-$HOME/.cache}/solo-powershell
PATH=$PATH:$powershell/bin
if ! command -v pwsh >/dev/null && command -v micromamba >/dev/null; then
	micromamba create -q -y -p "$powershell" -c conda-forge powershell || echo "PowerShell could not be installed"
fi

make dist
go test -c -o "$tmp/tests" .

# passes BINARY PATTERN runs those tests on that binary, and takes a skip for a failure.
passes() {
	SOLO_TEST_BINARY=$1 SOLO_TEST_DIST=$PWD/dist "$tmp/tests" -test.v -test.parallel 4 -test.run "$2" >"$tmp/log" || { grep -v '^===' "$tmp/log" && false; }
	grep -q -- '--- PASS' "$tmp/log"
	grep -B1 -- '--- SKIP' "$tmp/log" || true
	if grep -- '--- SKIP' "$tmp/log" | grep -qv PowerShell; then return 1; fi
}

tar -xzf dist/solo_*_linux_"$(go env GOARCH)".tar.gz -C "$tmp" solo
passes "$tmp/solo" '^Test(Release|Install|Rescue|Completion|ManRenders|ExecInPowerShell)'

echo "a clone, built with an empty cache (at $SECONDS s)"
git clone -q "file://$PWD" "$tmp/a clone"
in_clone() { make -s -C "$tmp/a clone" "$@"; }
prefix="$tmp/it's a prefix"
GOCACHE=$tmp/cache in_clone install PREFIX="$prefix"
passes "$prefix/bin/solo" '^TestBinaryFinishesATask$'
test -s "$prefix/share/man/man1/solo.1"
test -s "$prefix/share/zsh/site-functions/_solo"

test "$(HOME='/a home' in_clone installdir)" = '/a home/.local/bin'
test "$(in_clone installdir PREFIX='/a b' BINDIR='/c d')" = '/c d'
in_clone install PREFIX='/a b' BINDIR='/c d' DIR='/e f' DESTDIR="$tmp/a stage"
test "$(find "$tmp/a stage" -type f)" = "$tmp/a stage/e f/solo"
in_clone uninstall DIR='/e f' DESTDIR="$tmp/a stage"

# The same bytes from another folder, another cache and another minute.
in_clone dist TARGETS="linux/$(go env GOARCH) windows/amd64" SOLO_BASE_URL=https://example.com/solo/releases
if [ -z "$(git status --porcelain)" ]; then
	cmp "$prefix/bin/solo" "$tmp/solo"
	for archive in "$tmp/a clone"/dist/solo_*; do cmp "$archive" "dist/${archive##*/}"; done
else
	echo "skipping the comparison of two builds: the clone lacks what is not committed"
fi
grep -q "'https://example.com/solo/releases'" "$tmp/a clone/dist/install.sh"
grep -q "'https://example.com/solo/releases'" "$tmp/a clone/dist/install.ps1"
grep -q '"https://example.com/solo/releases/download/v' "$tmp/a clone/dist/solo.rb"

in_clone uninstall PREFIX="$prefix"
test -z "$(find "$prefix" "$tmp/a stage" -type f)"

git -C "$tmp/a clone" tag v1.99.0
in_clone build
test "$("$tmp/a clone/solo" --version)" = 'solo v1.99.0'
GOBIN=$tmp/gobin go install -C "$tmp/a clone" -trimpath -buildvcs=true .
test "$("$tmp/gobin/solo" --version)" = 'solo v1.99.0'
