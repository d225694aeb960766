// What went wrong, in the server's own words, and whether trying again can help.

package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// An apiError is a failure that the server reported, by status or inside a stream.
type apiError struct {
	status  int // 0 if a stream gave none
	message string
	detail  string         // the whole report in lower case, to look for wording in
	wait    *time.Duration // the server's hint
	verdict string         // its x-should-retry header
}

func (e *apiError) Error() string {
	if e.status == 0 {
		return e.message
	}
	return fmt.Sprintf("%s (%d)", e.message, e.status)
}

func (e *apiError) says(wordings ...string) bool { return containsAny(e.detail, wordings...) }

// A brokenStream is a reply that ended early or made no sense.
type brokenStream string

func (b brokenStream) Error() string { return "the reply broke off: " + string(b) }

type silence struct{ limit time.Duration }

func (s *silence) Error() string { return fmt.Sprintf("the server sent nothing for %v", s.limit) }

func responseError(resp *http.Response, body io.Reader) *apiError {
	data, _ := io.ReadAll(io.LimitReader(body, 64<<10))
	e := parseError(data)
	e.status, e.verdict = resp.StatusCode, resp.Header.Get("X-Should-Retry")
	e.message = cmp.Or(e.message, http.StatusText(e.status))
	after := resp.Header.Get("Retry-After")
	if d, err := time.ParseDuration(resp.Header.Get("Retry-After-Ms") + "ms"); err == nil && d > 0 {
		e.wait = &d
	} else if d, err := parseSeconds(after); err == nil {
		e.wait = &d
	} else if at, err := http.ParseTime(after); err == nil {
		e.wait = new(max(time.Until(at), 0))
	}
	return e
}

// errorFields are where providers put the parts of an error, at the top of the
// body or under "error".
type errorFields struct {
	Error, Message, Detail, Code json.RawMessage
	StatusCode                   int `json:"status_code"`
	Metadata                     struct{ Raw json.RawMessage }
	Details                      []struct{ RetryDelay string }
}

func parseError(body []byte) *apiError {
	body = bytes.TrimSpace(body)
	var top, inner errorFields
	json.Unmarshal(bytes.TrimSuffix(bytes.TrimPrefix(body, []byte("[")), []byte("]")), &top) // Gemini wraps it in a list
	json.Unmarshal(top.Error, &inner)
	e := &apiError{message: oneLine(string(body), 300), status: inner.StatusCode, detail: string(body)}
	for _, field := range []json.RawMessage{inner.Message, top.Error, top.Message, top.Detail} {
		if present(field) {
			e.message = head(jsonText(field), 2000)
			break
		}
	}
	if present(top.Error) { // the rest may be an ordinary chunk, with the model's words in it
		e.detail = string(top.Error) + string(top.Code)
	}
	if present(inner.Metadata.Raw) {
		e.message += ": " + head(jsonText(inner.Metadata.Raw), 2000)
	}
	e.detail = strings.ToLower(e.message + "\n" + e.detail)
	if code, err := strconv.Atoi(jsonText(inner.Code)); err == nil && code >= 400 && code < 600 {
		e.status = code
	}
	for _, d := range inner.Details {
		if wait, err := time.ParseDuration(d.RetryDelay); err == nil {
			e.wait = &wait
		}
	}
	return e
}

// transient reports whether the same request may succeed later.
func transient(err error) bool {
	if e, ok := errors.AsType[*apiError](err); ok {
		return e.transient()
	}
	_, broken := errors.AsType[brokenStream](err)
	_, silent := errors.AsType[*silence](err)
	return broken || silent || connectionLost(err)
}

// connectionLost tells a failure of the network from one of TLS, or of the address.
func connectionLost(err error) bool {
	u, ok := errors.AsType[*url.Error](err)
	if !ok {
		return false
	}
	_, network := errors.AsType[*net.OpError](err)
	return network || u.Timeout() || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		containsAny(u.Err.Error(), "server closed idle connection", "connection broken") // net/http gives these no type
}

func (e *apiError) transient() bool {
	switch {
	case e.verdict != "":
		return e.verdict == "true"
	case e.outOfCredit(), e.overflow():
		return false
	case e.says("requires --jinja", "input is not supported", "failed to parse tool call arguments"):
		return false // llama-server's 500s about its setup
	case e.says("tool_use_failed"):
		return true // the model erred, and may not again
	case e.status == 0:
		return e.says("overloaded", "rate_limit", "rate limit", "server_error", "api_error", "timeout", "unavailable", "try again", "internal")
	}
	return e.status == 408 || e.status == 409 || e.status == 429 || e.status >= 500
}

func (e *apiError) outOfCredit() bool {
	return e.status == 402 || e.says("insufficient_quota", "usage_limit", "insufficient balance", "credit balance") ||
		e.status == 429 && e.says("per day", "per-day", "perday", "daily")
}

func (e *apiError) badKey() bool {
	return e.status == 401 || e.says("api key not valid", "api_key_invalid", "incorrect api key", "invalid api key")
}

// overflow reports that the conversation does not fit the model's context.
func (e *apiError) overflow() bool {
	if e.status == 429 || e.status != 413 && e.says("rate limit") || e.says("max_tokens") && e.says("is too large") {
		return false
	}
	return e.status == 413 || e.says("context_length_exceeded", "context window", "context_window", "context length",
		"context size", "exceed the configured limit", "prompt is too long", "prompt too long", "input is too long",
		"exceeds the maximum number of tokens", "maximum prompt length", "reduce the length of the messages",
		"`max_new_tokens` must be", "context the overflows", "exceeded model token limit",
		"range of input length", "too_many_prompt_tokens")
}

// contextSize returns the limit that an overflow names, or 0.
func (e *apiError) contextSize() int {
	wording := regexp.MustCompile(`(?:"n_ctx": ?|length is |context length \(|window of |limit of |allowed \(|must be <= |tokens > |model with )(\d+)`)
	if m := wording.FindStringSubmatch(e.detail); m != nil {
		n, _ := strconv.Atoi(m[1])
		return n
	}
	return 0
}
