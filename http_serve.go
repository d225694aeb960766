// A server for solo's few small pages: one request a connection, with no body,
// and the response sent whole. net/http reads and writes the messages; its
// Server would add 140 KB to the binary.

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	maxServedHead  = 64 << 10 // of a request
	maxServedConns = 256
	servedReadTime = 10 * time.Second
	servedSendTime = time.Minute
)

// serveHTTP answers until ctx ends. Then it closes the listener, and gives the
// responses under way a second to leave.
func serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler) {
	var serving sync.WaitGroup
	defer serving.Wait()
	context.AfterFunc(ctx, func() { listener.Close() })
	places := make(chan struct{}, maxServedConns)
	for ctx.Err() == nil {
		places <- struct{}{}
		conn, err := listener.Accept()
		if err != nil {
			<-places
			sleep(ctx, 100*time.Millisecond) // perhaps out of descriptors
			continue
		}
		serving.Go(func() {
			serveConn(ctx, conn, handler)
			<-places
		})
	}
}

func serveConn(ctx context.Context, conn net.Conn, handler http.Handler) {
	defer conn.Close()
	conn.SetReadDeadline(time.Now().Add(servedReadTime))
	defer context.AfterFunc(ctx, func() { // browsers open connections that they never use
		conn.SetReadDeadline(time.Now())
		time.AfterFunc(time.Second, func() { conn.Close() })
	})()
	w := &servedResponse{header: http.Header{}}
	req, err := http.ReadRequest(bufio.NewReader(io.LimitReader(conn, maxServedHead)))
	if _, unheard := err.(*net.OpError); unheard {
		return
	}
	if err != nil {
		http.Error(w, "this is no HTTP request, or too long a one", http.StatusBadRequest)
	} else {
		handler.ServeHTTP(w, req)
	}
	conn.SetWriteDeadline(time.Now().Add(servedSendTime))
	out := bufio.NewWriter(conn)
	(&http.Response{StatusCode: cmp.Or(w.status, http.StatusOK), ProtoMajor: 1, ProtoMinor: 1, Close: true, Request: req,
		Header: w.header, ContentLength: int64(w.Len()), Body: io.NopCloser(w)}).Write(out)
	out.Flush()
	if tcp, ok := conn.(*net.TCPConn); ok && tcp.CloseWrite() == nil {
		io.CopyN(io.Discard, conn, maxServedHead) // to close on unread input could lose the response
	}
}

type servedResponse struct {
	bytes.Buffer
	header http.Header
	status int
}

func (w *servedResponse) Header() http.Header    { return w.header }
func (w *servedResponse) WriteHeader(status int) { w.status = cmp.Or(w.status, status) }
