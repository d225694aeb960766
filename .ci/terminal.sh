#!/usr/bin/env bash
# The width table against Unicode's own files.
. .ci/lib
need unicode-data

table=$(go run scripts/widths.go)
if [ "${table%%$'\n'*}" = "$(head -1 text_width_table.go)" ]; then
	diff text_width_table.go - <<<"$table"
	go test -count=1 -run TestWidth .
else
	echo "skipping the width table: unicode-data is of another version"
fi
