task() { echo '"sh backup.sh FROM TO" should copy every .txt file of FROM into TO. It goes wrong for names with spaces, and when there is no such file. Fix it.'; }

setup() {
	cat >backup.sh <<'EOF'
set -e
mkdir -p $2
for file in $(ls $1/*.txt); do
	cp $file $2
done
EOF
}

check() {
	mkdir 'check from' 'check empty'
	echo one >'check from/a  b.txt'
	echo two >'check from/c.txt'
	echo three >'check from/d.log'
	sh backup.sh 'check from' 'check to'
	test "$(cat 'check to'/*)" = "$(printf 'one\ntwo')"
	test -f 'check to/a  b.txt'
	sh backup.sh 'check empty' 'check none'
}

solution() {
	cat >backup.sh <<'EOF'
set -e
mkdir -p "$2"
for file in "$1"/*.txt; do
	[ -e "$file" ] || continue
	cp "$file" "$2"
done
EOF
}

near_miss() { solution && sed -i.old /continue/d backup.sh; }
