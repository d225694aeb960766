#!/usr/bin/env bash
# Linux's other CPUs, under qemu: one task on each, and on arm64 and big-endian
# s390x the tests of the executor, the session and the ledger.
. .ci/lib
if [ "$(go env GOHOSTARCH)" != amd64 ]; then
	echo "skipping the other CPUs: this step needs an amd64 machine"
	exit
fi

# solo starts copies of itself, so the kernel must know the emulators. In
# namespaces of its own (Linux 6.7 or later), that changes nothing for the machine.
if [ "${1-}" != inside ]; then
	need make qemu-user-static util-linux
	exec unshare -Urm bash "$0" inside
fi
mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
for cpu in aarch64 arm riscv64 ppc64le s390x loongarch64; do
	cat "/usr/lib/binfmt.d/qemu-$cpu.conf" >/proc/sys/fs/binfmt_misc/register
done

# Built with GLib before 2.76, qemu can fork while another thread holds the slice
# allocator's lock, and the child then hangs. This turns that allocator off.
export G_SLICE=always-malloc

tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
go test -c -o "$tmp/tests" .

# 386 runs natively. make uses the release's flags, so after dist.sh it only links.
for arch in arm64 s390x arm 386 riscv64 ppc64le loong64; do
	mkdir "$tmp/$arch"
	GOARCH=$arch make -s build BINARY="$tmp/$arch/solo"
	SOLO_TEST_BINARY=$tmp/$arch/solo "$tmp/tests" -test.v -test.run '^TestBinaryFinishesATask$' | tee "$tmp/log"
	grep -q -- '--- PASS' "$tmp/log"
done

# Two at a time: the tests of contention crowd an emulated machine enough by themselves.
for arch in arm64 s390x; do
	echo "the executor, session and ledger on $arch (at $SECONDS s)"
	GOARCH=$arch go test -c -trimpath -vet=off -o "$tmp/tests" .
	SOLO_TEST_BINARY=$tmp/$arch/solo "$tmp/tests" -test.short -test.parallel 2 -test.timeout 15m \
		-test.run 'TestExec|TestSession|TestLedger|TestScenarios/(exec|session|ledger)' | tee "$tmp/log"
	if grep -q 'no tests to run' "$tmp/log"; then exit 1; fi
done
