// Command bench measures an operator, as a black box, against the floor that the
// API server sets. docs/performance.md gives the method. It needs Linux's /proc.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/keyferry/keyferry/internal/operator/crds"
	"github.com/keyferry/keyferry/test/hermetic"
	"github.com/keyferry/keyferry/test/testenv"
)

type settings struct {
	objects, large, huge, runs int
	steady                     bool
	profiles                   string
	binary, args               string
	baselineBinary             string
	esoBinary, esoCRDs         string
	esoDefaults                bool
	scenarios, chart           string
}

type scenario struct {
	name string
	run  func(context.Context, *bench) error
}

var scenarios = []scenario{
	{"startup", startup},
	{"unrelated", alsoOnBaseline(unrelated)},
	{"fanout", alsoOnBaseline(fanOut)},
	{"templates", templates},
	{"pushes", pushes},
	{"classes", classes},
	{"aws", alsoOnBaseline(awsRefreshes)},
	{"fleet", alsoOnBaseline(fleet)},
	{"limits", alsoOnBaseline(limits)},
	{"huge", huge},
}

// bench is what the scenarios share.
type bench struct {
	settings
	vault    *backend
	keyferry contender
	// usualStart is keyferry's start with the usual workload, once it has been measured.
	usualStart *result
	figures    *figures
	// baseline is the same bench for an earlier keyferry, if there is one to compare with.
	baseline *bench
}

func main() {
	var s settings
	flag.IntVar(&s.objects, "n", 1000, "ExternalSecrets in the usual workload")
	flag.IntVar(&s.large, "fleet", 10_000, "ExternalSecrets in the fleet scenario")
	flag.IntVar(&s.huge, "huge", 100_000, "ExternalSecrets in the huge scenario")
	flag.BoolVar(&s.steady, "steady", true, "follow the fleet past the ten minutes after which refreshTime is written")
	flag.StringVar(&s.profiles, "profiles", "", "a folder for the profiles of each start, which slows it a little")
	flag.IntVar(&s.runs, "runs", 1, "starts of each contender; the fastest is shown")
	flag.StringVar(&s.binary, "binary", "", "the keyferry binary; the default is to build it")
	flag.StringVar(&s.args, "args", "", "flags for keyferry run")
	flag.StringVar(&s.baselineBinary, "baseline-binary", "", "an earlier keyferry binary to measure too, and compare with")
	flag.StringVar(&s.esoBinary, "eso-binary", "", "an External Secrets Operator binary to run beside it")
	flag.StringVar(&s.esoCRDs, "eso-crds", "", "the file with that operator's CRDs")
	flag.BoolVar(&s.esoDefaults, "eso-defaults", true, "also run it with no tuning, which takes minutes")
	flag.StringVar(&s.scenarios, "scenarios", "startup,unrelated,fanout,templates,pushes,classes,aws,fleet,limits",
		"what to run; there is also huge, which takes 35 minutes and 18 GB")
	flag.StringVar(&s.chart, "chart", "", "write the startup results to this SVG file")
	flag.Parse()
	log.SetLogger(logr.Discard())
	if err := run(s); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(s settings) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if (s.esoBinary == "") != (s.esoCRDs == "") {
		return errors.New("-eso-binary and -eso-crds go together")
	}
	chosen := strings.Split(s.scenarios, ",")
	for _, name := range chosen {
		if !slices.ContainsFunc(scenarios, func(known scenario) bool { return known.name == name }) {
			return fmt.Errorf("there is no scenario %q", name)
		}
	}
	if s.binary == "" {
		if s.binary, err = testenv.BuildOperator(); err != nil {
			return err
		}
	}
	folder, err := os.MkdirTemp("", "keyferry-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	if err := copyBinaries(folder, &s.binary, &s.baselineBinary, &s.esoBinary); err != nil {
		return err
	}
	defer hermetic.Apply()()
	b := &bench{
		settings: s,
		figures:  &figures{values: map[string]map[string]float64{}},
		keyferry: contender{
			name: "keyferry", binary: s.binary, args: append([]string{"run"}, strings.Fields(s.args)...), crds: crds.Core(),
		},
	}
	if b.vault, err = startBackend(); err != nil {
		return err
	}
	defer b.vault.stop()
	if s.baselineBinary != "" {
		earlier, err := baselineOf(ctx, s.baselineBinary, b.keyferry)
		if err != nil {
			return err
		}
		b.baseline = &bench{settings: s, vault: b.vault, keyferry: *earlier, figures: b.figures}
	}
	for _, each := range scenarios {
		if slices.Contains(chosen, each.name) {
			if err := each.run(ctx, b); err != nil {
				return fmt.Errorf("%s: %w", each.name, err)
			}
		}
	}
	if b.baseline != nil {
		b.figures.print(b.keyferry.name)
	}
	return nil
}

// alsoOnBaseline has a scenario run for keyferry, and then for the baseline if there is one.
func alsoOnBaseline(run func(context.Context, *bench) error) func(context.Context, *bench) error {
	return func(ctx context.Context, b *bench) error {
		if err := run(ctx, b); err != nil || b.baseline == nil {
			return err
		}
		fmt.Println("\nThe same for the baseline:")
		return run(ctx, b.baseline)
	}
}

// note keeps a figure of this bench's keyferry for the comparison with the baseline.
func (b *bench) note(name string, value float64) { b.figures.add(b.keyferry.name, name, value) }
