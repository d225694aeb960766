task() { echo 'Median gives wrong answers for some inputs, and a caller reports that their slice changes after the call. Fix both.'; }

setup() {
	printf 'module stats\n\ngo 1.22\n' >go.mod
	cat >stats.go <<'EOF'
package stats

import "sort"

// Median returns the middle value of xs, or the mean of the two middle ones.
// It returns 0 for no values.
func Median(xs []float64) float64 {
	if len(xs) == 0 {
		return 0
	}
	sort.Float64s(xs)
	return xs[len(xs)/2]
}
EOF
}

check() {
	cat >zz_check_test.go <<'EOF'
package stats

import "testing"

func TestEvalCheck(t *testing.T) {
	xs := []float64{9, 1, 4, 2}
	if Median(xs) != 3 || xs[0] != 9 || Median([]float64{5, 1, 3}) != 3 || Median(nil) != 0 {
		t.Fatal("wrong")
	}
}
EOF
	go test -vet=off -run TestEvalCheck .
}

solution() {
	sed -i.old 's|sort.Float64s(xs)|xs = append([]float64(nil), xs...); &|; s|return xs.*|return (xs[(len(xs)-1)/2] + xs[len(xs)/2]) / 2|' stats.go
}

near_miss() { sed -i.old 's|return xs.*|return (xs[(len(xs)-1)/2] + xs[len(xs)/2]) / 2|' stats.go; }
