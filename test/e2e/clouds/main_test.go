// Package clouds_test runs the operator's binary against the emulators of AWS and Azure.
package clouds_test

import (
	"testing"

	"github.com/keyferry/keyferry/test/e2e/world"
)

var w *world.World

func TestMain(m *testing.M) { world.Main(m, &w, world.Options{NoVault: true, NoOperator: true}) }

// runOperator runs it until the test ends, with the variable that leads it to an emulator.
func runOperator(t *testing.T, variable string, args ...string) {
	w.Options.Env, w.Options.OperatorArgs = []string{variable}, args
	world.Must(t, w.StartOperator())
	t.Cleanup(func() {
		if err := w.StopOperator(); err != nil || t.Failed() {
			t.Errorf("operator: %v\n%s", err, w.Operator.Logs())
		}
	})
}
