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
	# A root is trusted for being listed, and nothing reads its signature on
	# itself. That ends the file and would be half of the packed size, so it becomes zeros.
	signature=$(($(openssl asn1parse -in "$cert" | sed -n '$s/.* l= *\([0-9]*\) prim: BIT STRING.*/\1/p') - 1))
	{ head -c "-$signature" one.der && head -c "$signature" /dev/zero; } >>roots.der
	key=$(openssl x509 -in "$cert" -noout -pubkey | sed '/^-----/d' | base64 -d | sha256sum)
	echo "${key%% *}  $(basename "$cert" .crt)" >>list
done

gzip -9n <roots.der >"$assets/roots.der.gz"
cat >"$assets/roots.txt" <<EOF
solo holds Mozilla's root certificates, from the mozilla folder of Debian's
ca-certificates $version. Their source form is mozilla/certdata.txt in
that package's source. Their signatures on themselves are zeroed, to save room.

Copyright Mozilla Contributors. This Source Code Form is subject to the terms of
the Mozilla Public License, v. 2.0. If a copy of the MPL was not distributed with
this file, You can obtain one at https://mozilla.org/MPL/2.0/.

The certificates, by their public key's SHA-256:

$(cat list)
EOF
