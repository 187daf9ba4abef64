package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/test/testenv"
)

// contender is an operator's binary or, with none, the floor.
type contender struct {
	name, binary string
	args, env    []string
	crds         []byte
	// beside, if set, is started at the same time.
	beside *contender
}

type operator struct {
	*testenv.Process
	metricsAddr, liveAddr string
}

func (c contender) start(s *stage, more ...string) (*operator, error) {
	addrs, err := testenv.FreeAddrs(2)
	if err != nil {
		return nil, err
	}
	process, err := testenv.StartProcess(testenv.ProcessOptions{
		Path: c.binary,
		Args: slices.Concat(c.args, more, []string{"--metrics-addr", addrs[0], "--live-addr", addrs[1]}),
		Env:  append([]string{"KUBECONFIG=" + s.Kubeconfig}, c.env...),
	})
	if err != nil {
		return nil, err
	}
	return &operator{Process: process, metricsAddr: addrs[0], liveAddr: addrs[1]}, nil
}

func (o *operator) metrics(ctx context.Context) (string, error) {
	return get(ctx, o.metricsAddr+"/metrics")
}

func get(ctx context.Context, address string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address, http.NoBody)
	if err != nil {
		return "", err
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s answers %s", address, reply.Status)
	}
	text, err := io.ReadAll(reply.Body)
	return string(text), err
}

// result is one start, from nothing until every object is Ready.
type result struct {
	name    string
	objects int
	elapsed time.Duration
	// slowest is the longest time of all the starts that were made, if there were several.
	slowest time.Duration
	usage
	servers              serverCPU
	vaultCalls, apiCalls int
}

// session is a contender that has brought a stage to Ready and is still running.
type session struct {
	*stage
	result
	operator, beside *operator
	// late counts the ExternalSecrets that were added since.
	late   int
	ready  *readiness
	cancel context.CancelFunc
}

func (s *session) close() {
	s.cancel()
	for _, running := range []*operator{s.operator, s.beside} {
		if running != nil {
			running.Kill()
		}
	}
	s.Stop()
}

func (b *bench) launch(ctx context.Context, who contender, load workload) (*session, error) {
	stage, err := newStage(ctx, b.vault, who.crds, load)
	if err != nil {
		return nil, err
	}
	s := &session{stage: stage, result: result{name: who.name, objects: load.objects}}
	ctx, s.cancel = context.WithCancel(ctx)
	if err := s.measure(ctx, who, b.profiles); err != nil {
		s.close()
		return nil, fmt.Errorf("%s: %w", who.name, err)
	}
	return s, nil
}

func (s *session) measure(ctx context.Context, who contender, profiles string) (err error) {
	var objects esv1.ExternalSecretList
	if s.ready, err = s.watchReadiness(ctx); err == nil && who.binary == "" {
		err = s.client.List(ctx, &objects)
	}
	before, countErr := s.stage.apiCalls(ctx)
	if err := errors.Join(err, countErr, awaitQuiet()); err != nil {
		return err
	}
	profiled, err := s.profile(ctx, who, profiles)
	usedBefore, usageErr := s.serverCPU()
	if err := errors.Join(err, usageErr); err != nil {
		return err
	}
	s.vault.take()
	began := time.Now()
	if who.binary == "" {
		err = s.floor(ctx, objects.Items)
	} else if s.operator, err = who.start(s.stage, profiled.args...); err == nil && who.beside != nil {
		s.beside, err = who.beside.start(s.stage)
	}
	if err == nil {
		err = s.ready.waitForAll(ctx, s.objects)
	}
	if s.elapsed = time.Since(began); err != nil {
		return err
	}
	// Events and second runs that trail the last Ready count too.
	time.Sleep(time.Second)
	if s.operator != nil {
		s.usage, err = usageOf(s.operator.PID())
	}
	used, usageErr := s.serverCPU()
	after, countErr := s.stage.apiCalls(ctx)
	s.servers, s.result.apiCalls = used.since(usedBefore), after.all-before.all
	s.vaultCalls, _ = s.vault.take()
	return errors.Join(err, usageErr, countErr, profiled.finish(), s.checkValues(ctx, s.objects))
}

// entry is a contender with its workload.
type entry struct {
	contender
	load workload
}

// race starts each entry on fresh stages, in turns. It returns each one's fastest
// start, since whatever else the machine does can only add time.
func (b *bench) race(ctx context.Context, entries ...entry) ([]result, error) {
	best := make([]result, len(entries))
	for run := range b.runs {
		for i, each := range entries {
			s, err := b.launch(ctx, each.contender, each.load)
			if err != nil {
				return nil, err
			}
			s.close()
			slowest := max(best[i].slowest, s.elapsed)
			if run == 0 || s.elapsed < best[i].elapsed {
				best[i] = s.result
			}
			best[i].slowest = slowest
		}
	}
	return best, nil
}
