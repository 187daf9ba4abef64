package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/keyferry/keyferry/test/testenv"
)

// profiling is the profiles of one start.
type profiling struct {
	// args are for the operator.
	args   []string
	finish func() error
}

// profile takes the CPU profiles of the API server and of keyferry, and at the end one of keyferry's heap.
// With no folder it does nothing.
func (s *session) profile(ctx context.Context, who contender, folder string) (profiling, error) {
	if folder == "" || strings.HasPrefix(who.name, "ESO") {
		return profiling{finish: func() error { return nil }}, nil
	}
	addrs, err := testenv.FreeAddrs(1)
	if err := errors.Join(err, os.MkdirAll(folder, 0o755)); err != nil {
		return profiling{}, err
	}
	seconds := fmt.Sprint(min(30, 2+s.objects/100))
	save := func(of, profile string, err error) error {
		name := fmt.Sprintf("%s-%d-%s.pprof", who.name, s.objects, of)
		return errors.Join(err, os.WriteFile(filepath.Join(folder, name), []byte(profile), 0o644))
	}
	var profiles errgroup.Group
	profiles.Go(func() error {
		profile, err := s.Clientset.Discovery().RESTClient().Get().AbsPath("/debug/pprof/profile").
			Param("seconds", seconds).DoRaw(ctx)
		return save("apiserver", string(profile), err)
	})
	if who.binary == "" {
		return profiling{finish: profiles.Wait}, nil
	}
	ofOperator := func(of, path string) error {
		return poll(ctx, 20*time.Millisecond, func() error {
			profile, err := get(ctx, addrs[0]+"/debug/pprof/"+path)
			return save(of, profile, err)
		})
	}
	profiles.Go(func() error { return ofOperator("cpu", "profile?seconds="+seconds) })
	return profiling{
		args:   []string{"--pprof-addr", addrs[0]},
		finish: func() error { return errors.Join(profiles.Wait(), ofOperator("heap", "heap?gc=1")) },
	}, nil
}
