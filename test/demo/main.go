// Command demo runs keyferry between a real Kubernetes API server and a real
// Vault, all on loopback, and checks each thing that it shows.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/keyferry/keyferry/test/hermetic"
)

func main() {
	keep := flag.Bool("keep", false, "leave everything running after the scenes, until Ctrl-C")
	flag.Parse()
	if err := run(*keep); err != nil {
		fmt.Fprintln(os.Stderr, "\ndemo failed:", err)
		os.Exit(1)
	}
}

func run(keep bool) (err error) {
	defer hermetic.Apply()()
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer cancel()

	s := &stage{}
	defer func() {
		// On macOS, Ctrl-C reaches the servers too, so they may not stop in order.
		if stopErr := s.stop(); ctx.Err() == nil || runtime.GOOS == "linux" {
			err = errors.Join(err, stopErr)
		}
	}()

	if err := s.start(ctx); err != nil {
		return err
	}
	if err := play(ctx, s); err != nil {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return fmt.Errorf("%w\n\nkeyferry's log:\n%s", err, s.operator.Logs())
	}
	fmt.Println("\nEvery check passed.")
	if keep {
		return s.hold(ctx)
	}
	fmt.Println("To try it yourself on the same servers, run `make dev`.")
	return nil
}
