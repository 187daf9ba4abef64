package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

const maxWatches = 200

// readiness follows which objects become Ready, through one watch.
type readiness struct {
	path string

	mu      sync.Mutex
	ready   map[string]bool
	changed chan struct{}
	version string
	err     error
}

func (s *stage) watchReadiness(ctx context.Context) (*readiness, error) {
	r := &readiness{
		path: "/apis/external-secrets.io/v1/externalsecrets", ready: map[string]bool{}, changed: make(chan struct{}, 1),
	}
	if s.shape == pushed {
		r.path = "/apis/external-secrets.io/v1alpha1/pushsecrets"
	}
	// None is Ready yet, so only what follows matters.
	text, err := s.Clientset.Discovery().RESTClient().Get().AbsPath(r.path).Param("limit", "1").DoRaw(ctx)
	if err != nil {
		return nil, err
	}
	r.version = gjson.GetBytes(text, "metadata.resourceVersion").Str
	go func() {
		// The API server ends a watch that falls behind, and all watches of a CRD that it reloads.
		var err error
		for range maxWatches {
			if err = r.follow(ctx, s); !errors.Is(err, io.EOF) {
				break
			}
		}
		r.update(func() { r.err = err })
	}()
	return r, nil
}

func (r *readiness) follow(ctx context.Context, s *stage) error {
	stream, err := s.Clientset.Discovery().RESTClient().Get().AbsPath(r.path).
		Param("watch", "true").Param("resourceVersion", r.version).Stream(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	for events := bufio.NewReader(stream); err == nil; {
		err = r.next(events)
	}
	return err
}

func (r *readiness) next(events *bufio.Reader) error {
	line, err := events.ReadString('\n')
	if err != nil {
		return err
	}
	object := gjson.Get(line, "object")
	if gjson.Get(line, "type").Str == "ERROR" {
		return errors.New(object.Get("message").Str)
	}
	meta := object.Get("metadata")
	r.update(func() {
		if object.Get("status.conditions.0.status").Str == "True" {
			r.ready[meta.Get("namespace").Str+"/"+meta.Get("name").Str] = true
		}
		r.version = meta.Get("resourceVersion").Str
	})
	return nil
}

func (r *readiness) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	select {
	case r.changed <- struct{}{}:
	default:
	}
}

func (r *readiness) waitForAll(ctx context.Context, n int) error {
	ctx, cancel := context.WithTimeout(ctx, time.Hour)
	defer cancel()
	for {
		r.mu.Lock()
		err, ready := r.err, len(r.ready)
		r.mu.Unlock()
		if ready >= n {
			return nil
		}
		if err != nil {
			return fmt.Errorf("the watch ended: %w", err)
		}
		select {
		case <-r.changed:
		case <-ctx.Done():
			return fmt.Errorf("only %d objects became Ready: %w", ready, ctx.Err())
		}
	}
}
