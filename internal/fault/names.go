package fault

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	maxNames      = 12
	maxNameLength = 100
)

// Names lists names for a message, cut to a size that fits a condition.
func Names(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	shown := slices.Clone(names[:min(len(names), maxNames)])
	for i, name := range shown {
		if len(name) > maxNameLength {
			shown[i] = strings.ToValidUTF8(name[:maxNameLength], "") + "..."
		}
	}
	text := strings.Join(shown, ", ")
	if rest := len(names) - len(shown); rest > 0 {
		text += fmt.Sprintf(" and %d more", rest)
	}
	return text
}

// Keys lists the keys of a map, sorted, as Names does.
func Keys[V any](members map[string]V) string {
	return Names(slices.Sorted(maps.Keys(members)))
}

// Nearest returns the key that name is most likely a misspelling of.
func Nearest[V any](name string, known map[string]V) (string, bool) {
	best, bestDistance := "", min(2, len(name)/3)+1
	for _, candidate := range slices.Sorted(maps.Keys(known)) {
		if len(candidate) > maxNameLength || len(name) > maxNameLength {
			continue
		}
		if distance := editDistance(strings.ToLower(name), strings.ToLower(candidate)); distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	return best, best != ""
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
