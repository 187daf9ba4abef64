package aws

import (
	"iter"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/keyferry/keyferry/internal/fault"
)

// pages yields the items of every page, and ends after an error. An empty page is not the end.
func pages[T any](fetch func(token *string) (items []T, next *string, err error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var token *string
		seen := map[string]bool{}
		for {
			items, next, err := fetch(token)
			if err == nil && seen[aws.ToString(next)] {
				err = fault.New(fault.Unavailable, "the pages of the listing go round in a circle")
			}
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if aws.ToString(next) == "" {
				return
			}
			token, seen[*next] = next, true
		}
	}
}
