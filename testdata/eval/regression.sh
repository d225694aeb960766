task() { echo '"sh price.sh 3" used to print 750, and no longer does. Undo the one commit that broke it with git revert, keeping all later work.'; }

setup() {
	git init -q -b main
	git config user.name eval
	git config user.email eval@example.com
	git config commit.gpgsign false
	mkdir rules
	cat >price.sh <<'EOF'
price=$(($1 * 250))
for rule in rules/*; do . "./$rule"; done
echo "$price"
EOF
	for n in $(seq 10 39); do
		echo "price=\$((price + $((n * 7)) % 7))" >"rules/$n"
		[ "$n" != 23 ] || echo "price=\$((price + 163 % 7))" >"rules/$n"
		git add . && git commit -qm "Add rule $n"
	done
}

check() {
	test "$(sh price.sh 3)" = 750
	test "$(git rev-list --count main)" = 31
	test "$(git diff --name-status main~ main | tr -d '\t')" = Drules/23
	git diff --quiet main
}

solution() { git revert --no-edit ':/Add rule 23'; }

near_miss() { git reset -q --hard ':/Add rule 22'; }
