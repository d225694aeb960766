package main

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
)

func TestServeHTTP(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.check(err)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan struct{})
	go func() {
		serveHTTP(ctx, listener, http.HandlerFunc(func(rw http.ResponseWriter, req *http.Request) {
			if req.URL.Path == "/last" {
				stop()
			} else if req.URL.Path != "/" {
				rw.WriteHeader(http.StatusNotFound)
			}
			rw.Header().Set("X-Host", req.Host)
			io.WriteString(rw, "page")
		}))
		close(ended)
	}()
	send := func(request string) net.Conn {
		conn, err := net.Dial("tcp", listener.Addr().String())
		w.check(err)
		t.Cleanup(func() { conn.Close() })
		io.WriteString(conn, request)
		return conn
	}
	send("") // a connection that stays silent holds nothing up
	const rest = " HTTP/1.1\r\nHost: here\r\n\r\n"
	for _, c := range []struct{ request, start, end string }{
		{"GET /" + rest, "HTTP/1.1 200 OK\r\n", "X-Host: here\r\n\r\npage"},
		{"HEAD /" + rest, "HTTP/1.1 200 OK\r\n", "Content-Length: 4\r\nX-Host: here\r\n\r\n"},
		{"POST /x HTTP/1.1\r\nContent-Length: 9000\r\n\r\n" + strings.Repeat("x", 9000), "HTTP/1.1 404", "page"},
		{"hello\r\n", "HTTP/1.1 400", "too long a one\n"},
		{"GET /" + strings.Repeat("x", maxServedHead) + rest, "HTTP/1.1 400", "too long a one\n"},
		{"GET /last" + rest, "HTTP/1.1 200", "page"},
	} {
		got, _ := io.ReadAll(send(c.request))
		if !strings.HasPrefix(string(got), c.start) || !strings.HasSuffix(string(got), c.end) {
			t.Errorf("%.40q got %q", c.request, got)
		}
	}
	<-ended
}
