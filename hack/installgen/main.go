// Command installgen writes what follows from the code for those who install
// keyferry: the chart's copy of the CRDs, and the reference of metrics.
// Run it from the top of the checkout.
package main

import (
	"errors"
	"fmt"
	"os"
)

func main() {
	if err := errors.Join(writeCRDs("charts/keyferry/files/crds"), writeMetrics("docs/reference/metrics.md")); err != nil {
		fmt.Fprintln(os.Stderr, "installgen:", err)
		os.Exit(1)
	}
}
