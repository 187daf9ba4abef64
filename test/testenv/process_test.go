package testenv_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/keyferry/keyferry/test/testenv"
)

// script runs a shell script and is ready once it has printed "up".
func script(text string) testenv.ProcessOptions {
	return testenv.ProcessOptions{Path: "/bin/sh", Args: []string{"-c", text}, Ready: func(p *testenv.Process) error {
		if !strings.Contains(p.Logs(), "up\n") {
			return errors.New("not up")
		}
		return nil
	}}
}

const serve = "; echo up; while :; do sleep 0.1; done"

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error = %v, want one with %q", err, part)
		}
	}
}

func TestEarlyExitIsReportedWithItsOutput(t *testing.T) {
	_, err := testenv.StartProcess(script("echo no anchor; exit 3"))
	wantError(t, err, "exit status 3", "no anchor")
}

func TestLogsOutliveTheProcess(t *testing.T) {
	process, err := testenv.StartProcess(script("trap 'echo bye; exit 0' TERM" + serve))
	must(t, err)
	must(t, process.Stop())
	process.Kill()
	if got := process.Logs(); got != "up\nbye\n" {
		t.Errorf("Logs() = %q", got)
	}
}

func TestOperatorStopReportsTrouble(t *testing.T) {
	for want, onTerm := range map[string]string{
		"exit status 1": "exit 1",
		"data race":     "echo WARNING: DATA RACE; exit 0",
	} {
		process, err := testenv.StartProcess(script("trap '" + onTerm + "' TERM" + serve))
		must(t, err)
		wantError(t, (&testenv.Operator{Process: process}).Stop(), want)
	}
}

func TestTakenPortIsRetried(t *testing.T) {
	attempts := 0
	process, err := testenv.StartListening(1, func([]string) testenv.ProcessOptions {
		if attempts++; attempts == 1 {
			return script("echo bind: address already in use; exit 1")
		}
		return script(":" + serve)
	})
	must(t, err)
	process.Kill()
	if attempts != 2 {
		t.Errorf("%d attempts, want 2", attempts)
	}
}

func TestMissingToolNamesTheRemedy(t *testing.T) {
	_, err := testenv.Tool("sextant")
	wantError(t, err, "sextant", "make tools")
}
