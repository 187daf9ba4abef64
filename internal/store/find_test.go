package store_test

import (
	"context"
	"fmt"
	"iter"
	"testing"
	"time"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/test/emulator/memory"
)

const listedKeys = 40

type listing struct{ driver.Driver }

func (listing) List(context.Context, driver.Query) iter.Seq2[driver.Listed, error] {
	return func(yield func(driver.Listed, error) bool) {
		for i := range listedKeys {
			if !yield(driver.Listed{Name: fmt.Sprint(i), Key: fmt.Sprint(i)}, nil) {
				return
			}
		}
	}
}

// findAll checks a find of every key but the first, which is absent.
func (f *fixture) findAll(limit *esv1.RateLimit) {
	f.Helper()
	f.wrap = func(opened driver.Driver) driver.Driver { return listing{opened} }
	for i := 1; i < listedKeys; i++ {
		f.Set(fmt.Sprint(i), memory.Secret{Text: fmt.Sprint("value-", i), Versions: 1})
	}
	definition := define("finder")
	definition.Spec.RateLimit = limit
	found, err := f.open(definition).Reader(time.Now()).Find(f.Context(), esv1.Find{})
	f.ok(err)
	for name, text := range found.Values {
		if string(text) != "value-"+name {
			f.Errorf("%s holds %s", name, text)
		}
	}
	if len(found.Values) != listedKeys-1 {
		f.Errorf("it found %d secrets, want %d", len(found.Values), listedKeys-1)
	}
	f.called("get", listedKeys)
}

func TestAFindReadsSeveralKeysAtOnce(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.Intercept(func(_ context.Context, call memory.Call) error {
			if call.Action == "get" {
				time.Sleep(time.Second)
			}
			return nil
		})
		began := time.Now()
		f.findAll(nil)
		if rounds := time.Since(began) / time.Second; rounds > listedKeys/4 {
			f.Errorf("%d keys took %d rounds", listedKeys, rounds)
		}
	})
}

func TestAFindKeepsToALowRateLimit(t *testing.T) {
	inBubble(t, func(f *fixture) { f.findAll(&esv1.RateLimit{QPS: 1}) })
}
