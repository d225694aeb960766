#!/usr/bin/env bash
# The width table against Unicode's own files, and a short fuzz of the terminal's parsers.
. .ci/lib
need unicode-data

table=$(go run scripts/widths.go)
if [ "${table%%$'\n'*}" = "$(head -1 text_width_table.go)" ]; then
	diff text_width_table.go - <<<"$table"
	go test -count=1 -run TestWidth .
else
	echo "skipping the width table: unicode-data is of another version"
fi
for target in FuzzLineEdit FuzzRenderMarkdown; do
	go test -run '^$' -fuzz "^$target\$" -fuzztime 20000x .
done
