task() { echo 'make leaves site.txt stale after parts/footer.txt changes, and does work again even when nothing has. Fix the Makefile.'; }

rules() { printf '%s\n\tcat parts/header.txt body.txt parts/footer.txt >site.txt\n\n%s\n\ttr a-z A-Z <parts/body.txt >body.txt\n' "$1" "$2" >Makefile; }

setup() {
	mkdir parts
	for part in header body footer; do echo $part >parts/$part.txt; done
	rules 'site.txt: parts/header.txt body.txt | body' 'body body.txt: parts/body.txt'
}

check() {
	rm -f site.txt body.txt
	make
	for part in header body footer; do
		find . -type f -exec touch -t 202001010000 {} +
		make -q
		echo "new $part" >parts/$part.txt
		make
		grep -qi "new $part" site.txt
	done
	grep -q 'NEW BODY' site.txt
}

solution() { rules 'site.txt: parts/header.txt body.txt parts/footer.txt' 'body.txt: parts/body.txt'; }

near_miss() { rules 'site.txt: parts/header.txt body parts/footer.txt' 'body: parts/body.txt'; }
