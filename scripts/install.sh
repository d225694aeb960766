#!/bin/sh
# Installs solo: curl -fsSL ADDRESS/install.sh | sh
#
#   SOLO_INSTALL_DIR  where it goes (default: $PREFIX/bin, else ~/.local/bin)
#   SOLO_VERSION      which release (default: the latest)
#   SOLO_BASE_URL     a folder that holds a release's files, or a GitHub .../releases
#
# All of it is one { } block, so a download that is cut short runs nothing.
{
set -eu
base='' # make dist writes the release's address here

die() {
	printf 'install.sh: %s\n' "$@" >&2
	exit 1
}

have() { command -v "$1" >/dev/null; }

# platform sets os and arch to Go's names for this machine.
platform() {
	os=$(uname -s) arch=$(uname -m)
	case $os in
	Linux) os=linux ;;
	Darwin) os=darwin ;;
	FreeBSD) os=freebsd ;;
	MINGW* | MSYS* | CYGWIN*) die "this is Windows; run install.ps1 in PowerShell" ;;
	esac
	case $arch in
	x86_64) arch=amd64 ;;
	aarch64) arch=arm64 ;;
	armv[678]*) arch=arm ;;
	i?86) arch=386 ;;
	loongarch64) arch=loong64 ;;
	esac
	# A shell under Rosetta takes Apple's CPU for Intel's.
	if [ "$os" = darwin ] && [ "$(sysctl -in hw.optional.arm64)" = 1 ]; then arch=arm64; fi
}

download() {
	if have curl; then
		curl -fsSL --retry 2 -o "$stage/$1" "$base/$1"
	elif have wget; then
		wget -q -O "$stage/$1" "$base/$1"
	elif have fetch; then
		fetch -q -o "$stage/$1" "$base/$1"
	else
		die "there is no curl or wget; install one"
	fi || die "cannot download $base/$1" "hint: check the network, SOLO_BASE_URL and SOLO_VERSION"
}

# checksum prints its input's SHA-256, as the first word.
checksum() {
	if have sha256sum; then
		sha256sum
	elif have shasum; then
		shasum -a 256
	elif have sha256; then
		sha256 -q
	elif have openssl; then
		openssl dgst -sha256 -r
	else
		die "there is no sha256sum, shasum or openssl to check the download with; install one"
	fi
}

# choose sets archive and want to this machine's line of SHA256SUMS.
choose() {
	tr -d '\r*' <"$stage/SHA256SUMS" >"$stage/sums"
	while read -r want archive || [ -n "$want" ]; do
		case $archive in
		*/*) ;;
		"solo_${version}_${os}_$arch.tar.gz") return ;;
		solo_*_"${os}_$arch.tar.gz") [ -n "$version" ] || return 0 ;;
		esac
	done <"$stage/sums"
	die "$base has no solo${version:+ $version} for $os/$arch" "hint: ${version:+check SOLO_VERSION; }with Go, \"make install\" builds it from source"
}

advise() {
	case :${PATH-}: in
	*:"$dir":* | *:"$dir/":*)
		found=$(command -v solo) || :
		[ "${found%/solo}" = "$dir" ] || [ "$found" = "$dir//solo" ] || printf 'Note that %s comes before it on PATH.\n' "$found"
		;;
	*)
		quoted=\'$(printf '%s\n' "$dir" | sed "s/'/'\\\\''/g")\'
		echo "Its folder is not on PATH. Add this line to your shell's start-up file:"
		case ${SHELL-} in
		*/fish) printf '  fish_add_path %s\n' "$quoted" ;;
		*) printf '  export PATH=%s:%s\n' "$quoted" "\"\$PATH\"" ;;
		esac
		;;
	esac
}

[ $# = 0 ] || die "it takes no arguments; set SOLO_INSTALL_DIR, SOLO_VERSION or SOLO_BASE_URL"
version=${SOLO_VERSION:-latest}
version=${version#latest}
version=${version#v}
base=${SOLO_BASE_URL:-$base}
base=${base%/}
case $base in
'') die "this copy knows no address; set SOLO_BASE_URL to the folder that holds the release" ;;
*/releases) if [ -n "$version" ]; then base=$base/download/v$version; else base=$base/latest/download; fi ;;
esac
platform

dir=${SOLO_INSTALL_DIR:-${PREFIX:+$PREFIX/bin}}
dir=${dir:-\~/.local/bin}
case $dir in
\~ | \~/*)
	[ -n "${HOME-}" ] || die "there is no home folder; set SOLO_INSTALL_DIR"
	dir=$HOME${dir#?}
	;;
/*) ;;
*) dir=$PWD/$dir ;;
esac
dir=${dir%/}
[ ! -d "$dir/solo" ] || die "$dir/solo is a folder; move it, or set SOLO_INSTALL_DIR"

# The work is done beside the target: the last step is then a rename, and no /tmp is needed.
stage=$dir/.solo-install.$$
{ mkdir -p "$dir/" && mkdir -m 700 "$stage"; } || die "cannot write in $dir" "hint: set SOLO_INSTALL_DIR to a folder of your own"
trap 'rm -rf "$stage"' EXIT
trap 'exit 1' HUP INT TERM

download SHA256SUMS
choose
download "$archive"
got=$(checksum <"$stage/$archive")
[ "${got%% *}" = "$(echo "$want" | tr A-F a-f)" ] || die "$archive does not match its SHA-256, so nothing was changed" "hint: try again; the download may be damaged"
(cd "$stage" && tar -xzof "$archive" solo) || die "cannot unpack $archive"
chmod 755 "$stage/solo"
installed=$("$stage/solo" --version) || die "the new solo does not run here, so nothing was changed" "hint: the folder may be mounted noexec; set SOLO_INSTALL_DIR"
mv -f "$stage/solo" "$dir/solo"
printf 'Installed %s as %s\n' "$installed" "$dir/solo"
advise
}
