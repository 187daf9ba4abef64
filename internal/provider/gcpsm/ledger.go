package gcpsm

import (
	"slices"
	"strconv"
	"strings"
)

// A version cannot be labelled, so the secret's annotations say which ones are ours to retire.
const (
	madeAnnotation   = "keyferry-versions"
	addingAnnotation = "keyferry-adding-version"
)

// ledger is kept only while supersededVersions is Disable or Destroy.
type ledger struct {
	// made are the versions that a push added and has not retired.
	made []int64
	// adding is written before an add, so that a version whose reply was lost can be claimed.
	adding int64
}

func readLedger(annotations map[string]string) ledger {
	var found ledger
	found.adding, _ = strconv.ParseInt(annotations[addingAnnotation], 10, 64)
	for field := range strings.SplitSeq(annotations[madeAnnotation], ",") {
		if number, err := strconv.ParseInt(field, 10, 64); err == nil && number > 0 {
			found.made = append(found.made, number)
		}
	}
	return found
}

func (l ledger) writeTo(annotations map[string]string) {
	delete(annotations, madeAnnotation)
	delete(annotations, addingAnnotation)
	if len(l.made) > 0 {
		fields := make([]string, len(l.made))
		for i, number := range l.made {
			fields[i] = strconv.FormatInt(number, 10)
		}
		annotations[madeAnnotation] = strings.Join(fields, ",")
	}
	if l.adding > 0 {
		annotations[addingAnnotation] = strconv.FormatInt(l.adding, 10)
	}
}

func (l ledger) settled(newest int64) bool {
	return l.adding == 0 && !slices.ContainsFunc(l.made, func(number int64) bool { return number < newest })
}
