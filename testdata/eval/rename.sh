task() { echo 'Rename the function Total to Subtotal everywhere, the README included. Other names stay as they are.'; }

setup() {
	mkdir cart report
	printf 'module shop\n\ngo 1.22\n' >go.mod
	printf '# shop\n\ncart.Total adds up the prices, and cart.TotalWithTax adds the tax.\n' >README.md
	cat >cart/cart.go <<'EOF'
package cart

// Total adds up prices, in cents.
func Total(prices []int) (sum int) {
	for _, price := range prices {
		sum += price
	}
	return sum
}

func TotalWithTax(prices []int) int { return Total(prices) * 120 / 100 }
EOF
	cat >report/report.go <<'EOF'
package report

import "shop/cart"

func Tax(prices []int) int { return cart.TotalWithTax(prices) - cart.Total(prices) }
EOF
	cat >main.go <<'EOF'
package main

import (
	"shop/cart"
	"shop/report"
)

func main() {
	sum, prices := cart.Total, []int{100, 400}
	println("Total due:", cart.TotalWithTax(prices), sum(prices), report.Tax(prices))
}
EOF
}

check() {
	test "$(go run . 2>&1)" = 'Total due: 600 500 100'
	grep -q 'cart.Subtotal adds.*cart.TotalWithTax' README.md
	grep -q '^// Subtotal ' cart/cart.go
	grep -q '^func Subtotal(' cart/cart.go
	grep -q '^func TotalWithTax(' cart/cart.go
	test -z "$(grep -w Total cart/cart.go report/report.go)"
}

solution() { sed -i.old 's/Total\([(,]\)/Subtotal\1/g; s/Total adds/Subtotal adds/' README.md main.go cart/cart.go report/report.go; }

near_miss() { sed -i.old 's/Total/Subtotal/g' README.md main.go cart/cart.go report/report.go; }
