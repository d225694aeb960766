task() { echo 'Implement Parse in ranges.go, as its comment describes.'; }

setup() {
	printf 'module ranges\n\ngo 1.22\n' >go.mod
	cat >ranges.go <<'EOF'
package ranges

// Parse expands a list of pages such as "7, 1-3,2" into [1 2 3 7]: in order,
// and each once. Spaces around an item are ignored. Pages start at 1. An empty
// item, a range that runs backwards, or anything else is an error.
func Parse(list string) ([]int, error) {
	panic("not implemented")
}
EOF
}

check() {
	cat >zz_check_test.go <<'EOF'
package ranges

import (
	"fmt"
	"testing"
)

func TestEvalCheck(t *testing.T) {
	for list, want := range map[string]string{"7, 1-3,2": "[1 2 3 7]", "4-4": "[4]", " 10 ,9": "[9 10]"} {
		if got, err := Parse(list); err != nil || fmt.Sprint(got) != want {
			t.Error(list, got, err)
		}
	}
	for _, list := range []string{"", "1,,2", "3-1", "0", "0-2", "-1", "1-", "1-2-3", "x"} {
		if _, err := Parse(list); err == nil {
			t.Errorf("%q passed", list)
		}
	}
}
EOF
	go test -vet=off -run TestEvalCheck .
}

solution() {
	cat >ranges.go <<'EOF'
package ranges

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

func Parse(list string) (pages []int, err error) {
	for _, item := range strings.Split(list, ",") {
		from, to, isRange := strings.Cut(strings.TrimSpace(item), "-")
		if !isRange {
			to = from
		}
		first, _ := strconv.Atoi(from)
		last, _ := strconv.Atoi(to)
		if first < 1 || last < first {
			return nil, fmt.Errorf("bad item %q", item)
		}
		for ; first <= last; first++ {
			pages = append(pages, first)
		}
	}
	slices.Sort(pages)
	return slices.Compact(pages), nil
}
EOF
}

near_miss() { solution && sed -i.old 's/ || last < first/ || last < 1/' ranges.go; }
