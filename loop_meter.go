// How full the context is and what a reply cost. solo has no tokeniser: it
// takes the server's last count and scales what has been added since.

package main

import (
	"cmp"
	"context"
	"time"
)

const (
	bytesPerToken = 3.5 // until the server has counted
	toolsSize     = 400 // bytes that the tool's definition adds to a request
	pricePatience = 300 * time.Millisecond
)

type meter struct {
	tokens, bytes int     // the last request, by the server's count and by ours
	ratio         float64 // bytes to a token
	limit         int     // the context size that an overflow showed
	overflow      bool    // the last request did not fit
	compactions   int     // in a row, with no reply between that fitted well
	warned        bool
}

// resume takes the last count that this model gave in an earlier run.
func (m *meter) resume(messages []*message, maker string) {
	*m = meter{}
	size := 0
	for _, msg := range messages {
		if u := msg.Solo.Usage; u != nil && msg.Solo.By == maker {
			m.note(size, u.Input)
		}
		size += msg.size()
	}
}

func (m *meter) note(bytes, tokens int) {
	if tokens > 0 {
		m.tokens, m.bytes = tokens, bytes
		m.ratio = min(max(float64(bytes+toolsSize)/float64(tokens), 0.5), 6)
	}
}

func (m *meter) bytesPerToken() float64 { return cmp.Or(m.ratio, bytesPerToken) }

func (m *meter) estimate(bytes int) int {
	if m.tokens == 0 || bytes < m.bytes {
		return int(float64(bytes+toolsSize) / m.bytesPerToken())
	}
	return m.tokens + int(float64(bytes-m.bytes)/m.bytesPerToken())
}

// contextSize is the model's, in tokens, or 0 if nothing has told it.
func (a *agent) contextSize() int {
	size := cmp.Or(a.cfg.context, a.catalog.known().Context, a.meter.limit)
	return min(size, cmp.Or(a.meter.limit, size))
}

func (a *agent) contextUse() contextUse {
	return contextUse{a.meter.estimate(sizeOf(a.sess.messages)), a.contextSize()}
}

// account prices a request that the server did not, and charges the task for it.
func (a *agent) account(ctx context.Context, u *usage) usage {
	patience := pricePatience
	if u.Cost != nil || a.catalog.known().Input != nil {
		patience = 0
	} else if a.cfg.maxCost > 0 {
		patience = listingTimeout
	}
	u.Cost = cmp.Or(u.Cost, a.catalog.await(ctx, patience).cost(*u))
	a.family.spend(ctx, spend{Usage: *u}) // a limit stops the next request
	return *u
}

// measure notes the server's count of a request of sent bytes. A count far too
// low, from a local server, means that it cut the prompt without a word.
func (a *agent) measure(sent int, used usage) {
	m, size := &a.meter, a.contextSize()
	stuck := used.Input == m.tokens && sent > m.bytes+1000 && m.tokens >= 1024
	if isLocal(a.client.Endpoint) && used.Input > 0 && (sent > 8000 && used.Input < sent/10 || stuck || used.Input == size) {
		if !m.warned {
			m.warned = true
			a.emit.notice("the server counted %d tokens in about %d: it seems to cut the prompt to fit its context. "+
				"Raise that (Ollama: OLLAMA_CONTEXT_LENGTH=64000 on the server; llama-server: -c; LM Studio: when loading), or give solo --context",
				used.Input, int(float64(sent)/m.bytesPerToken()))
		}
		m.tokens = 0
	} else {
		m.note(sent, used.Input)
	}
	if size == 0 || used.Input < compactAt(size) {
		m.compactions = 0
	}
}
