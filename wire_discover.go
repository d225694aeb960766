// Finding out a model's context size and prices, in the background. It begins
// while the model thinks, so it delays no request, and it may fail without harm.

package main

import (
	"context"
	"sync"
	"time"
)

const headStart = 250 * time.Millisecond // of the first request

type discovery struct {
	c       *client
	info    modelInfo // what is known so far
	once    sync.Once
	waited  bool
	replied chan struct{}  // closed by the first await
	found   chan modelInfo // nil once it has been read
}

func newDiscovery(c *client) *discovery {
	return &discovery{c: c, info: c.find(c.withConfigured(nil)), replied: make(chan struct{}), found: make(chan modelInfo, 1)}
}

// start is called as a request is sent.
func (d *discovery) start() {
	d.once.Do(func() {
		go func(found chan<- modelInfo) {
			select {
			case <-d.replied:
			case <-time.After(headStart):
			}
			_, cached := d.c.cachedModels()
			models, _ := d.c.models(context.Background(), d.c.cfg.refreshModels)
			// A local server may have been restarted, and knows no size until the model is loaded.
			if info := d.c.find(models); info.Loaded && (cached || info.Context == 0) {
				<-d.replied
				models, _ = d.c.models(context.Background(), true)
			}
			found <- d.c.find(models)
		}(d.found)
	})
}

// known returns what has been found, without waiting.
func (d *discovery) known() modelInfo {
	select {
	case d.info = <-d.found:
		d.found = nil
	default:
	}
	return d.info
}

// await is called when a reply has come. The first time, it waits that long for the end.
func (d *discovery) await(ctx context.Context, patience time.Duration) modelInfo {
	if !d.waited {
		d.waited = true
		d.start()
		close(d.replied)
		if d.found != nil && patience > 0 {
			select {
			case d.info = <-d.found:
				d.found = nil
			case <-time.After(patience):
			case <-ctx.Done():
			}
		}
	}
	return d.known()
}
