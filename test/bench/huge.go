package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// huge starts, restarts and probes a fleet that refreshes every hour, and compares it with a smaller one and with none.
func huge(ctx context.Context, b *bench) error {
	idle, err := b.probeIdle(ctx)
	if err != nil {
		return err
	}
	load := b.usual()
	load.objects = b.large
	smaller, err := b.launch(ctx, b.keyferry, load)
	if err != nil {
		return err
	}
	smaller.close()
	printResults(fmt.Sprintf("Start with %d ExternalSecrets", b.large), smaller.result)

	load.objects = b.huge
	s, err := b.launch(ctx, b.keyferry, load)
	if err != nil {
		return err
	}
	defer s.close()
	printGrowth(s.result, smaller.result)
	if err := errors.Join(s.scrape(ctx), b.restart(ctx, s), s.addHourlyLoad(ctx)); err != nil {
		return err
	}
	timed, err := s.probe(ctx)
	if err != nil {
		return err
	}
	timed.print(fmt.Sprintf("Among %d ExternalSecrets", b.huge))
	fmt.Printf("p99 against the idle operator's: new ExternalSecret %.1f, push %.1f.\n",
		float64(percentile(timed.pulls, 99))/float64(percentile(idle.pulls, 99)),
		float64(percentile(timed.pushes, 99))/float64(percentile(idle.pushes, 99)))
	return s.scrape(ctx)
}

func (b *bench) probeIdle(ctx context.Context) (latencies, error) {
	load := b.usual()
	load.objects = tenants
	s, err := b.launch(ctx, b.keyferry, load)
	if err != nil {
		return latencies{}, err
	}
	defer s.close()
	timed, err := s.probe(ctx)
	if err == nil {
		timed.print("An idle operator")
	}
	return timed, err
}

// addHourlyLoad stands in for the refreshes that are most of an hour away: it adds a sixtieth as many
// objects that refresh every minute, evenly over one minute.
func (s *session) addHourlyLoad(ctx context.Context) error {
	added := max(1, s.objects/60)
	tick := time.NewTicker(time.Minute / time.Duration(added))
	defer tick.Stop()
	for ; s.late < added; s.late++ {
		<-tick.C
		es := s.externalSecret(tenant(s.late), latePrefix+keyName(s.late), keyName(s.late))
		es.Spec.RefreshInterval.Duration = time.Minute
		if err := s.create(ctx, es); err != nil {
			return err
		}
	}
	return s.ready.waitForAll(ctx, s.objects+s.late)
}
