package schedule

import (
	"time"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
)

// Opens reports whether a window's schedule can be parsed and ever fires.
func Opens(window esv1.SyncWindow) bool { return !firstEndingAfter(window, time.Now()).IsZero() }
