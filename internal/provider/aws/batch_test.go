package aws_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	emulator "github.com/keyferry/keyferry/test/emulator/aws"
)

// refreshTogether runs a timer's sync for each key below the fixture's, and returns values or kinds of fault.
func (f fixture) refreshTogether(names ...string) []string {
	results := make([]string, len(names))
	var syncs sync.WaitGroup
	for i, name := range names {
		syncs.Go(func() {
			reader, ref := f.store.Reader(time.Now()), esv1.RemoteRef{Key: f.key + "/" + name}
			reader.ShareBatches()
			reader.Prefetch(f.Context(), []esv1.RemoteRef{ref})
			text, err := reader.Value(f.Context(), ref)
			results[i] = string(text) + string(fault.KindOf(err))
		})
	}
	syncs.Wait()
	return results
}

func TestInASharedBatchADeniedOrMissingKeyFailsAlone(t *testing.T) {
	eachService(t, func(f fixture) {
		batch := f.either("BatchGetSecretValue", "GetParameters")
		for _, name := range []string{"a", "b", "c", "denied"} {
			f.seed(f.key+"/"+name, "readable", nil)
		}
		equal(f, f.refreshTogether("a", "b", "c", "absent"),
			[]string{"readable", "readable", "readable", string(fault.NotFound)})
		equal(f, slices.Contains(f.calls(), batch), true)

		f.refuseSecret("/denied", "AccessDeniedException")
		// Parameter Store refuses a whole batch for one name.
		f.intercept(func(call emulator.Call) *emulator.Reply {
			if strings.Contains(fmt.Sprint(call.Input), "/denied") {
				return emulator.Deny(call)
			}
			return nil
		}, "GetParameter", "GetParameters")
		equal(f, f.refreshTogether("a", "denied", "b"), []string{"readable", string(fault.Denied), "readable"})
	})
}

func TestRefreshesWorkUnderAPolicyWithoutTheBatchAction(t *testing.T) {
	eachService(t, func(f fixture) {
		batch := f.either("BatchGetSecretValue", "GetParameters")
		names := []string{"a", "b", "c"}
		for _, name := range names {
			f.seed(f.key+"/"+name, name, nil)
		}
		f.intercept(emulator.Deny, batch)
		for _, tried := range []bool{true, false} {
			equal(f, f.refreshTogether(names...), names)
			equal(f, slices.Contains(f.calls(), batch), tried)
		}
	})
}
