package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
)

// The class "small" has the stores of a tenth of the tenants, and "large" the rest.
const smallTenants = tenants / 10

func classOf(tenant int) string {
	if tenant < smallTenants {
		return "small"
	}
	return "large"
}

func (c contender) ofClass(class string) contender {
	c.args = slices.Concat(c.args, []string{"--controller-class", class, "--serve-unclassed=false"})
	return c
}

// classes runs two controller classes side by side, and then the smaller one without the other's objects.
func classes(ctx context.Context, b *bench) error {
	small, load := b.keyferry.ofClass("small"), b.usual()
	load.classOf, load.objects = classOf, b.large/2
	own := load.objects / 10
	fmt.Print("\n## Two controller classes\n\n| | Its objects | Those of the other | CPU | Peak memory | Store calls " +
		"| API writes |\n|---|---|---|---|---|---|---|\n")
	both := small
	both.beside = new(b.keyferry.ofClass("large"))
	s, err := b.launch(ctx, both, load)
	if err != nil {
		return err
	}
	err = errors.Join(s.beside.printBill(ctx, "Large", load.objects-own, own),
		s.operator.printBill(ctx, "Small", own, load.objects-own))
	if s.close(); err != nil {
		return err
	}
	load.objects, load.onlyTenants = own, smallTenants
	if s, err = b.launch(ctx, small, load); err != nil {
		return err
	}
	defer s.close()
	return s.operator.printBill(ctx, "Small, alone", own, 0)
}

var (
	storeCallLine = regexp.MustCompile(`(?m)^externalsecret_provider_api_calls_count\{.*\} (\S+)$`)
	apiWriteLine  = regexp.MustCompile(`(?m)^rest_client_requests_total\{.*method="(?:POST|PUT|PATCH)".*\} (\S+)$`)
)

func (o *operator) printBill(ctx context.Context, title string, own, others int) error {
	used, usageErr := usageOf(o.PID())
	text, err := o.metrics(ctx)
	fmt.Printf("| %s | %d | %d | %.1f s | %.0f MiB | %.0f | %.0f |\n", title, own, others, used.cpu.Seconds(),
		used.peakMiB, sumOf(storeCallLine, text), sumOf(apiWriteLine, text))
	return errors.Join(usageErr, err)
}

func sumOf(series *regexp.Regexp, metrics string) (sum float64) {
	for _, match := range series.FindAllStringSubmatch(metrics, -1) {
		count, _ := strconv.ParseFloat(match[1], 64)
		sum += count
	}
	return sum
}
