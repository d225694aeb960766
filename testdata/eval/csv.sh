task() { echo 'From orders.csv, write totals.txt: a line "REGION CENTS" for each region with the sum of its paid orders, largest first.'; }

setup() {
	awk 'BEGIN {
		split("north south east west", regions)
		print "id,customer,region,cents,status"
		for (i = 1; i <= 5000; i++) {
			customer = i % 53 ? "customer " i % 200 : "\"Smith, Jones and Co\""
			print i "," customer "," regions[i * i % 13 % 4 + 1] "," i * 37 % 9001 "," (i % 9 ? "paid" : "refunded")
		}
	}' >orders.csv
}

totals() { awk -F, '$NF == "paid" { sum[$(NF - 2)] += $(NF - 1) } END { for (r in sum) print r, sum[r] }' orders.csv | sort -k2,2nr; }

check() {
	setup
	test "$(cat totals.txt)" = "$(totals)"
}

solution() { totals >totals.txt; }

near_miss() { awk -F, '$5 == "paid" { sum[$3] += $4 } END { for (r in sum) print r, sum[r] }' orders.csv | sort -k2,2nr >totals.txt; }
