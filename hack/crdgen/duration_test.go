package main

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestDurationPatternAgreesWithGo(t *testing.T) {
	pattern := regexp.MustCompile(durationPattern)
	nonNegative := regexp.MustCompile(nonNegativeDurationPattern)
	pieces := []string{"0", "1", "5", "1", ".", "h", "m", "s", "ms", "us", "µs", "μs", "ns", "-", "+", "d", " ", "\n"}
	random := rand.New(rand.NewPCG(1, 2))
	valid := 0
	for range 50_000 {
		var text string
		for range random.IntN(7) {
			text += pieces[random.IntN(len(pieces))]
		}
		_, err := time.ParseDuration(text)
		if got, want := pattern.MatchString(text), err == nil; got != want {
			t.Fatalf("%q: the pattern says %v, Go says %v", text, got, want)
		}
		if got, want := nonNegative.MatchString(text), err == nil && text[0] != '-'; got != want {
			t.Fatalf("%q: the non-negative pattern says %v, want %v", text, got, want)
		}
		if err == nil {
			valid++
		}
	}
	if valid < 500 {
		t.Fatalf("only %d of the samples were durations", valid)
	}
}

func TestDurationPatternCannotOverflow(t *testing.T) {
	pattern := regexp.MustCompile(durationPattern)
	longest := ""
	for _, unit := range []string{"h", "m", "s", "ms", "us", "ns"} {
		for digits := 1; digits <= 20; digits++ {
			for terms := range 12 {
				term := strings.Repeat("9", digits) + ".999" + unit
				for _, lead := range []string{"", "999999.999h", term} {
					text := lead + strings.Repeat(term, terms)
					if !pattern.MatchString(text) {
						continue
					}
					longest = text
					if _, err := time.ParseDuration(text); err != nil {
						t.Fatalf("%q is admitted: %v", text, err)
					}
				}
			}
		}
	}
	if longest == "" || !pattern.MatchString("876000h0m0s") {
		t.Error("long durations, such as a century, must be admitted")
	}
}
