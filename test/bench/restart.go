package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// restart counts what a second process does with a cluster that is up to date.
func (b *bench) restart(ctx context.Context, s *session) error {
	stopErr := s.operator.Stop()
	before, err := s.stage.apiCalls(ctx)
	if err := errors.Join(stopErr, err, awaitQuiet()); err != nil {
		return err
	}
	b.vault.take()
	began := time.Now()
	if s.operator, err = b.keyferry.start(s.stage); err != nil {
		return err
	}
	err = poll(ctx, 20*time.Millisecond, func() error {
		_, err := get(ctx, s.operator.liveAddr+"/readyz")
		return err
	})
	if err != nil {
		return err
	}
	ready := time.Since(began)
	checked, err := s.awaitAllChecked(ctx)
	if err != nil {
		return err
	}
	time.Sleep(2 * time.Second)
	after, countErr := s.stage.apiCalls(ctx)
	used, usageErr := usageOf(s.operator.PID())
	_, reads := b.vault.take()
	b.note("Restart: writes to the API server", float64(after.writes-before.writes))
	b.note("Restart: keys read", float64(len(reads)))
	fmt.Printf("After a restart with %d: ready in %.1f s, all checked in %.1f s, %d writes to the API server, "+
		"%d keys read from Vault. Peak memory: %.0f MiB.\n",
		s.objects, ready.Seconds(), checked.Sub(began).Seconds(), after.writes-before.writes, len(reads), used.peakMiB)
	return errors.Join(countErr, usageErr)
}

// awaitAllChecked returns when the operator fell idle, having looked at every object. It asks only
// an idle operator for its metrics, which would slow down a busy one.
func (s *session) awaitAllChecked(ctx context.Context) (idleSince time.Time, err error) {
	const window = 250 * time.Millisecond
	var last usage
	err = poll(ctx, window, func() error {
		used, err := usageOf(s.operator.PID())
		busy := used.cpu-last.cpu > window/10
		last = used
		if err != nil || busy {
			idleSince = time.Now()
			return errors.Join(err, errors.New("the operator is still busy"))
		}
		text, err := s.operator.metrics(ctx)
		if seen := strings.Count(text, "\nexternalsecret_sync_calls_total{"); err == nil && seen < s.objects {
			return fmt.Errorf("it has looked at %d objects", seen)
		}
		return err
	})
	return idleSince, err
}

// poll repeats a check until it passes, for ten minutes at most.
func poll(ctx context.Context, every time.Duration, check func() error) error {
	for deadline := time.Now().Add(10 * time.Minute); ; time.Sleep(every) {
		if err := check(); err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}
