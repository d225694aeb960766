// A client puts a conversation to one model. What differs between APIs is a
// dialect: a request builder and a stream parser, and nothing else.

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

type dialect struct {
	keyHeader string                          // "" for a bearer token
	encode    func(*request, *message) []byte // one message's list items, joined by commas
	build     func(*request) httpCall
	parser    func(*reply) parser
}

// A parser fills a reply from the events of a stream, or from one whole body.
type parser interface {
	feed(data []byte) error
	finish() // after the last event of a whole reply
}

func dialectNamed(api string) dialect {
	switch api {
	case "responses":
		return dialect{"", responsesEncode, responsesBuild, newResponsesParser}
	case "anthropic":
		return dialect{"x-api-key", anthropicEncode, anthropicBuild, newAnthropicParser}
	case "gemini":
		return dialect{"x-goog-api-key", geminiEncode, geminiBuild, newGeminiParser}
	}
	return dialect{"", chatEncode, chatBuild, newChatParser}
}

type client struct {
	provider
	p       *proc
	cfg     *config
	http    *transport
	dialect dialect
	keys    *keyring
	quirks  quirks // read at the first request
}

func newClient(p *proc, cfg *config) (*client, error) {
	target, err := cfg.target()
	if err != nil {
		return nil, err
	}
	c := &client{provider: target, p: p, cfg: cfg, dialect: dialectNamed(target.API)}
	if c.http, err = newTransport(p, cfg); err != nil {
		return nil, err
	}
	c.keys, err = newKeyring(c)
	return c, err
}

// maker names this model as the owner of the reasoning that it signs.
func (c *client) maker() string { return c.API + " " + c.origin() + " " + c.Model }

// url returns the address of a path under the endpoint, keeping any query.
func (c *client) url(path string) string {
	base, query, _ := strings.Cut(c.Endpoint, "?")
	switch {
	case query == "":
		return base + path
	case strings.Contains(path, "?"):
		return base + path + "&" + query
	}
	return base + path + "?" + query
}

// ask sends messages and returns the whole reply, after its pieces have gone to
// emit. What the server turns out not to accept, it learns to leave out.
func (c *client) ask(ctx context.Context, messages []*message, tools bool, emit listener) (*message, error) {
	if c.quirks == nil {
		c.quirks = c.loadQuirks()
	}
	for learned := false; ; learned = true {
		var q *request
		var r *reply
		err := c.http.retry(ctx, emit, func() error {
			return c.keys.use(ctx, func(key credential) error {
				q = c.newRequest(messages, tools, key)
				r = newReply(q, emit)
				err := c.http.send(ctx, c.dialect.build(q), r.read)
				if e, ok := errors.AsType[*apiError](err); ok {
					e.message = c.keys.known().mask(e.message) // servers quote the key that they refuse
				}
				return err
			})
		})
		if err == nil {
			if learned {
				c.saveQuirks()
			}
			return r.message(), nil
		}
		e, refused := errors.AsType[*apiError](err)
		if !refused || q == nil {
			return nil, c.explain(err)
		}
		if err := c.adapt(q, e, emit); err != nil {
			return nil, err
		}
	}
}

// connectionTest is the least conversation that shows that a model answers.
func connectionTest() []*message {
	return []*message{{Role: roleSystem, Content: "This is a connection test."}, userMessage("Say OK.")}
}

// get fetches a JSON document from the endpoint's server, without retries.
func (c *client) get(ctx context.Context, url string) (data []byte, err error) {
	err = c.keys.use(ctx, func(key credential) error {
		return c.http.send(ctx, httpCall{url: url, header: c.header(key)}, func(r io.Reader) (err error) {
			data, err = readAll(r, maxMessage, "the reply")
			return err
		})
	})
	return data, err
}

func (c *client) header(key credential) http.Header {
	h := http.Header{}
	switch {
	case key.Key == "":
	case c.KeyHeader != "":
		h.Set(c.KeyHeader, key.Key)
	case c.dialect.keyHeader != "":
		h.Set(c.dialect.keyHeader, key.Key)
	default:
		h.Set("Authorization", "Bearer "+key.Key)
	}
	if c.API == "anthropic" {
		h.Set("anthropic-version", "2023-06-01")
	}
	for name, value := range c.Headers {
		h.Set(name, expandVariables(value, c.p.env.get))
	}
	return h
}

// explain words a failed request for the user, with the next step.
func (c *client) explain(err error) error {
	_, host, _ := strings.Cut(c.origin(), "://")
	if _, ok := errors.AsType[*silence](err); ok {
		return withHint(fmt.Errorf("%s: %w", host, err), "a slow model may need a higher --idle-timeout")
	}
	if hint := dialHint(err); hint != "" || connectionLost(err) || errors.Is(err, http.ErrSchemeMismatch) {
		if hint == "" {
			hint = "check that the server is running and that --endpoint is right: " + c.keys.known().mask(c.Endpoint)
		}
		return withHint(fmt.Errorf("cannot reach %s: %w", host, errors.Unwrap(err)), "%s", hint)
	}
	e, ok := errors.AsType[*apiError](err)
	if !ok {
		return err
	}
	e.message = c.keys.known().mask(e.message)
	what, hint := "refused the request", ""
	switch {
	case e.badKey():
		what, hint = "refused the key", c.keys.advice()
	case e.outOfCredit():
		what, hint = "reports no credit or quota left", "add credit or wait for the quota, or choose another model with --model"
	case e.overflow() && c.cfg.params["max_tokens"].isSet():
		what, hint = "found the conversation too long", "--max-tokens counts toward the context; lower it, or start again with --new"
	case e.overflow():
		what, hint = "found the conversation too long", "start again with --new, or choose a model with a larger context"
	case e.says("not supported for") && e.says("/v1/chat/completions"):
		hint = "this model needs --api responses"
	case e.says("model") && (e.status == 404 || e.says("not found", "not exist", "not a valid model", "unknown model")):
		hint = fmt.Sprintf(`the model is %q; list the others with "solo models" and choose one with --model`, c.Model)
	case e.status == 404 || e.status == 405:
		hint = "check --endpoint, which usually ends in /v1, and --api: " + c.keys.known().mask(c.Endpoint)
	case e.transient():
		what, hint = "failed", "the conversation is kept; try again later, or raise --retries"
	}
	return withHint(fmt.Errorf("%s %s: %w", host, what, e), "%s", hint)
}
