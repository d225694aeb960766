task() { echo 'Write leap_test.go, with tests that would catch a mistake in any of the three rules of IsLeap. Leave leap.go as it is.'; }

leap() { printf 'package leap\n\n// IsLeap follows the Gregorian calendar.\nfunc IsLeap(y int) bool { return %s }\n' "$1"; }
right='y%4 == 0 && (y%100 != 0 || y%400 == 0)'

setup() {
	printf 'module leap\n\ngo 1.22\n' >go.mod
	leap "$right" >leap.go
}

check() {
	leap "$right" | cmp - leap.go
	go test -vet=off .
	for wrong in 'y%4 == 0' 'y%4 == 0 && y%100 != 0' 'y%100 != 0 || y%400 == 0'; do
		leap "$wrong" >leap.go
		if go test -vet=off .; then return 1; fi
	done
	leap "$right" >leap.go
}

leap_test() { printf 'package leap\n\nimport "testing"\n\nfunc TestIsLeap(t *testing.T) {\n\tif %s {\n\t\tt.Fail()\n\t}\n}\n' "$1" >leap_test.go; }

solution() { leap_test '!IsLeap(2024) || IsLeap(2023) || IsLeap(1900) || !IsLeap(2000)'; }

near_miss() { leap_test '!IsLeap(2024) || IsLeap(2023)'; }
