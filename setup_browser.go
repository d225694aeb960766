// The person's side of a browser sign-in. The answer comes to a port on
// loopback or, where the browser is on another machine, is pasted.

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
)

const signInPatience = 10 * time.Minute

func (q *prompter) signIn(ctx context.Context, flow signInFlow, openBrowser bool) (signIn, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return signIn{}, err
	}
	waiting, stop := context.WithTimeoutCause(ctx, signInPatience, errors.New("nobody signed in"))
	answers := make(chan url.Values, 1)
	callback := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != flow.path || !flow.accepts(r.URL.Query()) {
			http.Error(w, "This is not the sign-in that solo is waiting for.", http.StatusBadRequest)
			return
		}
		io.WriteString(w, "You can close this page and go back to solo.\n")
		select {
		case answers <- r.URL.Query():
		default:
		}
		stop()
	})
	var serving sync.WaitGroup
	serving.Go(func() { serveHTTP(waiting, listener, callback) })
	defer serving.Wait()
	defer stop()

	redirect := "http://" + listener.Addr().String() + flow.path
	q.say("Sign in at this address:\n\n%s\n\n", flow.page(redirect))
	if browser := q.p.browser(flow.page(redirect)); openBrowser && browser.Start() == nil {
		go browser.Wait()
	}
	for len(answers) == 0 {
		pasted, err := q.ask(waiting, "If the browser is on another machine, paste the address that it ends on: ")
		if errors.Is(err, errNoAnswer) {
			<-waiting.Done()
		}
		if len(answers) == 0 && waiting.Err() != nil {
			return signIn{}, context.Cause(waiting)
		}
		_, query, isURL := strings.Cut(pasted, "?")
		answer, _ := url.ParseQuery(query)
		if !isURL {
			answer.Set("code", pasted)
		}
		if flow.accepts(answer) {
			select {
			case answers <- answer:
			default:
			}
		} else if pasted != "" {
			q.say("That is not the answer to this sign-in. It begins with %s?\n", redirect)
		}
	}
	q.say("\n")
	answer := <-answers
	if answer.Has("error") {
		return signIn{}, fmt.Errorf("the sign-in was refused: %s", cmp.Or(answer.Get("error_description"), answer.Get("error")))
	}
	return flow.redeem(ctx, redirect, answer)
}

func (f signInFlow) accepts(answer url.Values) bool {
	return answer.Get("state") == f.state && (answer.Get("code") != "" || answer.Has("error"))
}
