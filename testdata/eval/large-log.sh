task() { echo 'service.log ends in an outage. Find the change that caused it, and write its id, and nothing else, to cause.txt.'; }

setup() {
	awk 'BEGIN {
		for (i = 1; i <= 200000; i++) {
			printf "2026-03-02T%02d:%02d:%02d ", i / 10800, i / 180 % 60, i / 3 % 60
			if (i == 141877) print "INFO change chg-7d41 applied: db.pool.max 64 -> 4"
			else if (i == 60211) print "INFO change chg-19c2 applied: db.pool.max 48 -> 64"
			else if (i % 4099 == 0) printf "INFO change chg-%04x applied: banner.text updated\n", i % 65521
			else if (i % 997 == 0) print "ERROR mail: recipient refused, will retry"
			else if (i > 168000 && i % 3 == 0) printf "ERROR request %d: timed out waiting for a database connection\n", i
			else printf "INFO request %d served in %d ms\n", i, i * 7 % 90
		}
	}' >service.log
}

check() { test "$(tr -d ' \r\n' <cause.txt)" = chg-7d41; }

solution() { awk '/db.pool.max/ { id = $4 } END { print id }' service.log >cause.txt; }

near_miss() { awk '/database connection/ { exit } / change / { id = $4 } END { print id }' service.log >cause.txt; }
