package main

import (
	"context"
	"fmt"
	"os"
	"time"
)

func (b *bench) usual() workload {
	return workload{objects: b.objects, unrelated: usualUnrelated, interval: time.Hour}
}

func startup(ctx context.Context, b *bench) error {
	entries := []entry{{contender{name: "floor", crds: b.keyferry.crds}, b.usual()}, {b.keyferry, b.usual()}}
	if b.baseline != nil {
		entries = append(entries, entry{b.baseline.keyferry, b.usual()})
	}
	var untuned contender
	if b.esoBinary != "" {
		crds, err := os.ReadFile(b.esoCRDs)
		if err != nil {
			return err
		}
		untuned = contender{name: "ESO", binary: b.esoBinary, crds: crds}
		tuning := []string{"--concurrent=16", "--client-qps=2000", "--client-burst=4000", "--enable-vault-token-cache"}
		entries = append(entries,
			entry{contender{name: "ESO tuned", binary: b.esoBinary, crds: crds, args: tuning}, b.usual()})
	}
	results, err := b.race(ctx, entries...)
	if err != nil {
		return err
	}
	if untuned.binary != "" && b.esoDefaults {
		s, err := b.launch(ctx, untuned, b.usual())
		if err != nil {
			return err
		}
		s.close()
		results = append(results, s.result)
	}
	b.usualStart = &results[1]
	if b.baseline != nil {
		b.baseline.usualStart = &results[2]
		b.figures.addStart(b.keyferry.name, "Start", results[1])
		b.figures.addStart(baselineName, "Start", results[2])
	}
	printResults(fmt.Sprintf("Start with %d ExternalSecrets", b.objects), results...)
	printShares(results...)
	for _, other := range results {
		if other.name != b.usualStart.name {
			fmt.Printf("keyferry / %s: time %.2f%s\n", other.name, b.usualStart.elapsed.Seconds()/other.elapsed.Seconds(),
				memoryRatio(*b.usualStart, other))
		}
	}
	if b.chart != "" {
		if err := os.WriteFile(b.chart, chart(results), 0o644); err != nil {
			return err
		}
	}
	return alsoOnBaseline(usualRestart)(ctx, b)
}

func memoryRatio(a, b result) string {
	if b.peakMiB == 0 {
		return ""
	}
	return fmt.Sprintf(", memory %.2f", a.peakMiB/b.peakMiB)
}

func usualRestart(ctx context.Context, b *bench) error {
	s, err := b.launch(ctx, b.keyferry, b.usual())
	if err != nil {
		return err
	}
	defer s.close()
	return b.restart(ctx, s)
}

// needUsualStart measures the usual start if the startup scenario has not.
func (b *bench) needUsualStart(ctx context.Context) error {
	if b.usualStart != nil {
		return nil
	}
	results, err := b.race(ctx, entry{b.keyferry, b.usual()})
	if err == nil {
		b.usualStart = &results[0]
	}
	return err
}

func unrelated(ctx context.Context, b *bench) error {
	usual, crowded := entry{b.keyferry, b.usual()}, entry{b.keyferry, b.usual()}
	crowded.load.unrelated *= 10
	usual.name, crowded.name = fmt.Sprint(usual.load.unrelated), fmt.Sprint(crowded.load.unrelated)
	results, err := b.race(ctx, usual, crowded)
	if err != nil {
		return err
	}
	b.figures.addStart(b.keyferry.name, "Beside many unrelated Secrets", results[1])
	printResults("Start beside this many unrelated Secrets", results...)
	fmt.Printf("Ten times as many: time %.2f%s\n", results[1].elapsed.Seconds()/results[0].elapsed.Seconds(),
		memoryRatio(results[1], results[0]))
	return nil
}

func templates(ctx context.Context, b *bench) error {
	return b.startInShape(ctx, templated, "templated ExternalSecrets")
}

func pushes(ctx context.Context, b *bench) error { return b.startInShape(ctx, pushed, "PushSecrets") }

func (b *bench) startInShape(ctx context.Context, of shape, title string) error {
	load := b.usual()
	load.shape = of
	entries := []entry{{b.keyferry, load}}
	if b.baseline != nil {
		entries = append(entries, entry{b.baseline.keyferry, load})
	}
	results, err := b.race(ctx, entries...)
	if err != nil {
		return err
	}
	for _, each := range results {
		b.figures.addStart(each.name, "Start with "+title, each)
	}
	printResults(fmt.Sprintf("Start with %d %s", b.objects, title), results...)
	return nil
}

func printShares(results ...result) {
	fmt.Print("| CPU, s | Operator | kube-apiserver | etcd | Vault | Benchmark |\n|---|---|---|---|---|---|\n")
	for _, r := range results {
		fmt.Printf("| %s | %.1f |", r.name, r.cpu.Seconds())
		for _, used := range r.servers {
			fmt.Printf(" %.1f |", used.Seconds())
		}
		fmt.Println()
	}
	fmt.Println()
}

func printResults(title string, results ...result) {
	fmt.Printf(
		"\n## %s\n\n| | Time to all Ready | Slowest start | CPU | Peak memory | Less the binary | Vault calls each "+
			"| API calls each |\n|---|---|---|---|---|---|---|---|\n",
		title)
	for _, r := range results {
		cost := "| | |"
		if r.peakMiB > 0 {
			cost = fmt.Sprintf("| %.1f s | %.0f MiB | %.0f MiB", r.cpu.Seconds(), r.peakMiB, r.ownMiB)
		}
		fmt.Printf("| %s | %.1f s | %.1f s %s | %.2f | %.2f |\n", r.name, r.elapsed.Seconds(),
			max(r.elapsed, r.slowest).Seconds(), cost, float64(r.vaultCalls)/float64(r.objects),
			float64(r.apiCalls)/float64(r.objects))
	}
	fmt.Println()
}
