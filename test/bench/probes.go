package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// The probes span two rounds of timers that fire every minute. Any faster, and the one
	// PushSecret would be held to its two syncs a second.
	probes     = 200
	probeEvery = 600 * time.Millisecond
	latePrefix = "late-"
)

// latencies all begin before the change is sent. creations show how busy the API server itself is.
type latencies struct{ pulls, pushes, creations []time.Duration }

func (s *session) probe(ctx context.Context) (timed latencies, err error) {
	arrived := make(chan time.Time, probes+1)
	s.vault.onWrite(func(string) { arrived <- time.Now() })
	defer s.vault.onWrite(nil)
	source := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: tenant(0), Name: fmt.Sprint("pushed-", s.late)},
		StringData: map[string]string{"token": "first"},
	}
	if err := s.vault.seed(ctx, s.late+probes); err != nil {
		return timed, err
	}
	if err := s.create(ctx, source, pushSecretOf(source, s.pushedKey(source.Name))); err != nil {
		return timed, err
	}
	if _, err := await(ctx, arrived); err != nil {
		return timed, err
	}
	tick := time.NewTicker(probeEvery / 2)
	defer tick.Stop()
	for i := range probes {
		<-tick.C
		key := keyName(s.late)
		es, began := s.externalSecret(tenant(i), latePrefix+key, key), time.Now()
		if err := s.create(ctx, es); err != nil {
			return timed, err
		}
		s.late++
		timed.creations = append(timed.creations, time.Since(began))
		if err := s.ready.waitForAll(ctx, s.objects+s.late); err != nil {
			return timed, err
		}
		timed.pulls = append(timed.pulls, time.Since(began))

		<-tick.C
		source.StringData, began = map[string]string{"token": fmt.Sprint(i)}, time.Now()
		if err := s.client.Update(ctx, source); err != nil {
			return timed, err
		}
		at, err := await(ctx, arrived)
		if err != nil {
			return timed, err
		}
		timed.pushes = append(timed.pushes, at.Sub(began))
	}
	return timed, nil
}

func (l latencies) print(title string) {
	fmt.Printf("\n## %s\n\n| %d of each | p50 | p99 | Worst |\n|---|---|---|---|\n", title, probes)
	fmt.Printf("| New ExternalSecret until Ready | %s |\n| Of that, the API server accepting it | %s |\n",
		percentiles(l.pulls), percentiles(l.creations))
	fmt.Printf("| Changed push source until in Vault | %s |\n\n", percentiles(l.pushes))
}

func await(ctx context.Context, arrived <-chan time.Time) (time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	select {
	case at := <-arrived:
		return at, nil
	case <-ctx.Done():
		return time.Time{}, fmt.Errorf("the push did not arrive: %w", ctx.Err())
	}
}

func percentiles(samples []time.Duration) string {
	return fmt.Sprintf("%d ms | %d ms | %d ms", percentile(samples, 50), percentile(samples, 99), percentile(samples, 100))
}

// percentile is in milliseconds.
func percentile(samples []time.Duration, percent int) int64 {
	slices.Sort(samples)
	return samples[(len(samples)*percent+99)/100-1].Milliseconds()
}
