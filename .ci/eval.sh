#!/usr/bin/env bash
# Each check of "make eval" fails untouched, fails a near miss and passes its solution.
. .ci/lib
need make git curl

SOLO_TEST_EVAL=all make -s test TESTFLAGS='-run ^TestEval -parallel=4'
