package store

import (
	"context"
	"crypto/sha256"
	"sync"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
	"github.com/keyferry/keyferry/internal/value"
)

// sentLog remembers what went to a store that cannot be observed, so that an
// unchanged value is not sent at every refresh. It lives in memory only.
type sentLog struct {
	mu   sync.Mutex
	last map[string]sending
}

// sending holds digests of the values that were sent, and of the source keys that they came from.
type sending struct{ values, keys [sha256.Size]byte }

func (l *sentLog) lookup(address string) (sending, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	last, known := l.last[address]
	return last, known
}

func (l *sentLog) record(address string, digest sending) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.last == nil {
		l.last = map[string]sending{}
	}
	l.last[address] = digest
}

func (l *sentLog) forget(address string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.last, address)
}

func (s *Store) send(ctx context.Context, current *login, sender driver.Sender, at site, change Change) (Plan, error) {
	plan := Plan{Identity: s.identify(at, driver.Observation{}), Skipped: make([]bool, len(change.Entries)), blind: true}
	if change.IfNotExists {
		_, err := current.driver.Get(ctx, driver.Ref{Key: at.target.Key})
		if err == nil {
			for i := range plan.Skipped {
				plan.Skipped[i] = true
			}
			return plan, change.approve(ctx, plan)
		}
		if err := current.classify(err); !fault.IsMissing(err) {
			return plan, err
		}
	}
	messages, digest, err := messagesOf(change)
	if err != nil {
		return plan, err
	}
	last, known := s.sent.lookup(at.address)
	plan.before, plan.after, plan.Guessed = value.FromBytes(last.values[:]), value.FromBytes(digest.values[:]), !known
	plan.Writes = change.Resend || change.IfNotExists || last != digest
	if err := change.approve(ctx, plan); err != nil || !plan.Writes {
		return plan, err
	}
	s.sent.forget(at.address)
	ctx, done := lingering(ctx)
	defer done()
	for _, message := range messages {
		if err := sender.Send(ctx, message); err != nil {
			return plan, err
		}
	}
	s.sent.record(at.address, digest)
	return plan, nil
}

func messagesOf(change Change) (messages []driver.Message, digest sending, err error) {
	for _, entry := range change.Entries {
		payload, err := entry.Text()
		if err != nil {
			return nil, digest, err
		}
		messages = append(messages, driver.Message{Key: change.Target.Key, SecretKey: entry.SecretKey, Payload: payload})
		digest.values = sha256.Sum256(append(digest.values[:], payload...))
		digest.keys = sha256.Sum256(append(digest.keys[:], entry.SecretKey...))
	}
	return messages, digest, nil
}
