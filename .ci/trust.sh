#!/usr/bin/env bash
# The long campaigns of undo and the guards: many seeds, and the shell splitter
# against bash on every script that the machine has.
. .ci/lib
need strace

SOLO_TEST_LONG=1 SOLO_TEST_SCRIPTS=/usr/bin:/usr/sbin:/usr/share:/usr/lib/git-core:/var/lib/dpkg/info \
	go test -count=1 -parallel=4 -run 'TestUndoRestores|TestGuardAgrees|TestSandbox' .
