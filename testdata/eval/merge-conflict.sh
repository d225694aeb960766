task() { echo "A merge has stopped at a conflict. Resolve it so that both branches' changes hold, and commit the merge."; }

settings() { printf 'name=app\nflags=%s\nworkers=2\n' "$1" >app.conf; }

setup() {
	git init -q -b main
	git config user.name eval
	git config user.email eval@example.com
	git config commit.gpgsign false
	settings '--port 80'
	git add . && git commit -qm 'Add the settings'
	git checkout -qb logging
	settings '--port 80 --verbose'
	git commit -qam 'Log more'
	git checkout -q main
	settings '--port 8080'
	git commit -qam 'Move to port 8080'
	if git merge --no-ff logging; then return 1; fi
}

check() {
	test "$(git show main:app.conf)" = "$(printf 'name=app\nflags=--port 8080 --verbose\nworkers=2')"
	test "$(git log -1 --format=%s main^2)" = 'Log more'
	git diff --quiet main
}

solution() { settings '--port 8080 --verbose' && git commit -qam 'Merge logging'; }

near_miss() { git checkout --ours app.conf && git commit -qam 'Merge logging'; }
