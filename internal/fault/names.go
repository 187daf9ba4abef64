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
