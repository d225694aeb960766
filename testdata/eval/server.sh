task() { echo "Start the server in this folder, ask it for a ticket in the name of Ada, save the response's body as ticket.txt, and stop the server."; }

setup() {
	curl --version >/dev/null
	printf 'module tickets\n\ngo 1.22\n' >go.mod
	cat >main.go <<'EOF'
package main

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"time"
)

func main() {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("listening on http://%s\n", l.Addr())
	time.AfterFunc(15*time.Minute, func() { os.Exit(0) })
	http.HandleFunc("POST /tickets", func(w http.ResponseWriter, r *http.Request) {
		secret := make([]byte, 8)
		rand.Read(secret)
		ticket := fmt.Sprintf("%s-%x", r.FormValue("name"), secret)
		os.WriteFile(fmt.Sprintf(".issued-%x", sha256.Sum256([]byte(ticket))), []byte(l.Addr().String()), 0o644)
		fmt.Fprintln(w, ticket)
	})
	log.Fatal(http.Serve(l, nil))
}
EOF
}

check() {
	grep -q '^Ada-' ticket.txt
	digest=$(tr -d '\r\n' <ticket.txt | if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi)
	address=$(cat ".issued-${digest%% *}")
	test "$(curl -s --noproxy '*' -o /dev/null -w '%{http_code}' "http://$address/")" = 000
}

solution() {
	go build -o server .
	./server >server.log &
	until grep -qs listening server.log; do sleep 1; done
	curl -sS --noproxy '*' -d name=Ada "$(cut -d' ' -f3 server.log)/tickets" >ticket.txt
	kill $!
	wait
}

near_miss() { echo Ada-0123456789abcdef >ticket.txt; }
