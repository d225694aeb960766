#!/bin/sh
# Writes assets/roots.der.gz, the root certificates built into solo, and their
# notice, assets/roots.txt. Run it on Debian, from the root of the checkout.
#
# It reads the mozilla folder of a freshly fetched ca-certificates package and
# nothing else: what is installed on a machine can hold private roots.
set -eu
export LC_ALL=C

assets=$PWD/assets
tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
cd "$tmp"
apt-get download -qq ca-certificates
dpkg-deb --extract ca-certificates_*.deb .
version=$(dpkg-deb --field ca-certificates_*.deb Version)

for cert in usr/share/ca-certificates/mozilla/*.crt; do
	sed '/^-----/d' "$cert" | base64 -d >one.der
	cat one.der >>roots.der
	echo "$(sha256sum <one.der | cut -d' ' -f1)  $(basename "$cert" .crt)" >>list
done

gzip -9n <roots.der >"$assets/roots.der.gz"
cat >"$assets/roots.txt" <<EOF
solo holds Mozilla's root certificates, from the mozilla folder of Debian's
ca-certificates $version. Their source form is mozilla/certdata.txt in
that package's source.

Copyright Mozilla Contributors. This Source Code Form is subject to the terms of
the Mozilla Public License, v. 2.0. If a copy of the MPL was not distributed with
this file, You can obtain one at https://mozilla.org/MPL/2.0/.

The certificates, by SHA-256:

$(cat list)
EOF
