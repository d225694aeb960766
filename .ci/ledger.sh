#!/usr/bin/env bash
# The ledger's slow checks: 500 kills, the dashboard in a browser, its metrics in promtool.
. .ci/lib

need git chromium
command -v promtool >/dev/null || need prometheus
SOLO_TEST_KILLS=500 SOLO_TEST_DASHBOARD=1 go test -count=1 -run 'TestLedgerSurvivesKills|TestDashboard' .
