package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// steadyAfter is past the age at which a refreshTime is written however busy the operator is.
const steadyAfter = 10*time.Minute + 10*time.Second

// fleet starts many objects, and then times changes while they all refresh every minute.
func fleet(ctx context.Context, b *bench) error {
	if err := b.needUsualStart(ctx); err != nil {
		return err
	}
	s, err := b.launch(ctx, b.keyferry, workload{objects: b.large, unrelated: usualUnrelated, interval: time.Minute})
	if err != nil {
		return err
	}
	defer s.close()
	started := time.Now()
	printGrowth(s.result, *b.usualStart)
	b.figures.addStart(b.keyferry.name, "Fleet", s.result)
	err = b.whileRefreshing(ctx, s, "While they refresh every minute")
	if err == nil && b.steady {
		time.Sleep(time.Until(started.Add(steadyAfter)))
		err = b.whileRefreshing(ctx, s, "The same after ten minutes")
	}
	if err != nil {
		return err
	}
	return errors.Join(s.scrape(ctx), s.checkValues(ctx, s.objects+s.late))
}

// printGrowth compares a start with a smaller one.
func printGrowth(large, small result) {
	printResults(fmt.Sprintf("Start with %d ExternalSecrets", large.objects), large)
	printShares(large)
	scale := float64(small.objects) / float64(large.objects)
	fmt.Printf("For each object, against %d: time %.2f, CPU %.2f. Memory for each further one: %.1f KiB.\n",
		small.objects, scale*large.elapsed.Seconds()/small.elapsed.Seconds(), scale*large.cpu.Seconds()/small.cpu.Seconds(),
		1024*(large.peakMiB-small.peakMiB)/float64(large.objects-small.objects))
}

func (b *bench) whileRefreshing(ctx context.Context, s *session, title string) error {
	usedBefore, usageErr := usageOf(s.operator.PID())
	callsBefore, countErr := s.stage.apiCalls(ctx)
	b.vault.take()
	began := time.Now()
	timed, err := s.probe(ctx)
	if err := errors.Join(err, usageErr, countErr); err != nil {
		return err
	}
	_, reads := b.vault.take()
	gap, seconds := longestGap(reads, s.objects, began), time.Since(began).Seconds()
	used, usageErr := usageOf(s.operator.PID())
	calls, countErr := s.stage.apiCalls(ctx)
	cpu := 100 * (used.cpu - usedBefore.cpu).Seconds() / seconds
	timed.print(title)
	fmt.Printf("Longest that any key went unread: %.0f s. Peak memory: %.0f MiB. CPU: %.0f%% of a core. "+
		"Writes to the API server, with those of the probes: %.0f a second.\n",
		gap.Seconds(), used.peakMiB, cpu, float64(calls.writes-callsBefore.writes)/seconds)
	b.note(title+": new ExternalSecret, p99, ms", float64(percentile(timed.pulls, 99)))
	b.note(title+": changed push source, p99, ms", float64(percentile(timed.pushes, 99)))
	b.note(title+": CPU, %", cpu)
	return errors.Join(usageErr, countErr)
}

func (s *session) scrape(ctx context.Context) error {
	began := time.Now()
	text, err := s.operator.metrics(ctx)
	if err != nil {
		return err
	}
	elapsed := time.Since(began)
	used, err := usageOf(s.operator.PID())
	fmt.Printf("A scrape of /metrics: %d lines in %.1f s. Peak memory after it: %.0f MiB.\n", strings.Count(text, "\n"),
		elapsed.Seconds(), used.peakMiB)
	return err
}

// longestGap shows whether any timer starved.
func longestGap(reads map[string][]time.Time, keys int, from time.Time) (longest time.Duration) {
	now := time.Now()
	for i := range keys {
		last := from
		for _, at := range append(reads[keyName(i)], now) {
			longest, last = max(longest, at.Sub(last)), at
		}
	}
	return longest
}
