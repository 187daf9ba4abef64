package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// apiCalls is what the API server has counted. It leaves out its own housekeeping and Vault's token reviews.
type apiCalls struct{ all, writes int }

var (
	requestLine = regexp.MustCompile(
		`(?m)^apiserver_request_total\{.*group="([^"]*)",resource="([^"]*)",.*subresource="([^"]*)",` +
			`verb="([^"]*)".*\} (\S+)$`,
	)
	operatorTouches = regexp.MustCompile(
		`^(secrets|events|configmaps|serviceaccounts|namespaces|customresourcedefinitions)$`)
)

func (s *stage) apiCalls(ctx context.Context) (counted apiCalls, err error) {
	text, err := s.Clientset.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	for _, match := range requestLine.FindAllStringSubmatch(string(text), -1) {
		group, resource, subresource, verb := match[1], match[2], match[3], match[4]
		count, _ := strconv.ParseFloat(match[5], 64)
		if !strings.HasSuffix(group, "external-secrets.io") && !operatorTouches.MatchString(resource) {
			continue
		}
		if counted.all += int(count); verb != "GET" && verb != "LIST" && verb != "WATCH" && subresource != "token" {
			counted.writes += int(count)
		}
	}
	return counted, err
}

// usage is what a process has cost so far.
type usage struct {
	cpu     time.Duration
	peakMiB float64
	// ownMiB is what is resident now, less the pages of the binary, which the kernel can drop.
	ownMiB float64
}

var peakLine = regexp.MustCompile(`(?s)VmHWM:\s+(\d+) kB.*RssAnon:\s+(\d+) kB`)

func usageOf(pid int) (usage, error) {
	const tick = 10 * time.Millisecond
	status, statusErr := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	stat, statErr := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	peak := peakLine.FindSubmatch(status)
	if err := errors.Join(statusErr, statErr); err != nil || peak == nil {
		return usage{}, fmt.Errorf("cannot read the usage of process %d: %w", pid, err)
	}
	// Counted from after the command's name, utime and stime are the 12th and 13th fields.
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	user, _ := strconv.Atoi(fields[11])
	system, _ := strconv.Atoi(fields[12])
	kiB, _ := strconv.ParseFloat(string(peak[1]), 64)
	ownKiB, _ := strconv.ParseFloat(string(peak[2]), 64)
	return usage{cpu: time.Duration(user+system) * tick, peakMiB: kiB / 1024, ownMiB: ownKiB / 1024}, nil
}

// copyBinaries points each path at a copy. The kernel may cache the linker's own output in huge pages, which
// count as resident as a whole: that adds up to 35 MiB to a binary that no user runs in that state.
func copyBinaries(folder string, paths ...*string) error {
	for i, path := range paths {
		if *path == "" {
			continue
		}
		copied := filepath.Join(folder, fmt.Sprint(i, "-", filepath.Base(*path)))
		if output, err := exec.Command("cp", *path, copied).CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		*path = copied
	}
	return nil
}

// serverCPU is what the API server, etcd, Vault and the benchmark itself have used.
type serverCPU [4]time.Duration

func (s *stage) serverCPU() (used serverCPU, err error) {
	for i, pid := range []int{s.APIServer.PID(), s.Etcd.PID(), s.vault.Process.PID(), os.Getpid()} {
		of, err := usageOf(pid)
		if err != nil {
			return used, err
		}
		used[i] = of.cpu
	}
	return used, nil
}

func (c serverCPU) since(before serverCPU) serverCPU {
	for i := range c {
		c[i] -= before[i]
	}
	return c
}

// awaitQuiet lets the servers finish with the set-up, so that none of it is paid for on the clock.
func awaitQuiet() error {
	const window, patience = 500 * time.Millisecond, 40
	var lastBusy, lastIdle int
	for range patience {
		stat, err := os.ReadFile("/proc/stat")
		if err != nil {
			return err
		}
		var user, nice, system, idle int
		if _, err := fmt.Sscanf(string(stat), "cpu %d %d %d %d", &user, &nice, &system, &idle); err != nil {
			return err
		}
		busy := user + nice + system
		if lastIdle > 0 && 10*(busy-lastBusy) < idle-lastIdle {
			return nil
		}
		lastBusy, lastIdle = busy, idle
		time.Sleep(window)
	}
	fmt.Fprintln(os.Stderr, "bench: the machine is busy with something else, so times will be off")
	return nil
}
