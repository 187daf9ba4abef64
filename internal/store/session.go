package store

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
)

const (
	// loginPause keeps the objects of a store from each repeating a login that has just failed.
	loginPause   = time.Second
	closeTimeout = 5 * time.Second
)

// Store is a store as one namespace may use it. It is safe for concurrent use.
type Store struct {
	*session
	scope *Scope
}

// session is a store under one resolved identity. It has one login at a time.
type session struct {
	pool      *Pool
	backend   *backend
	namespace string
	// opening lets one caller log in while the others wait.
	opening chan struct{}
	sent    sentLog
	// written holds a writeRecord for each address that cannot be read back.
	written sync.Map
	// alive ends with the session, and mayWatch wakes a watch that was refused.
	alive    context.Context
	die      context.CancelFunc
	mayWatch chan struct{}

	mu      sync.Mutex
	current *login
	failure loginFailure
	ended   bool
	// unwatched is why the last watch was refused, if it was.
	unwatched error
}

// login is one opened driver.
type login struct {
	driver      driver.Driver
	settings    driver.Settings
	traits      driver.Traits
	credentials string
	users       sync.WaitGroup
	reads       sharedReads
	batches     sharedBatches
	// alive ends when the login is retired.
	alive context.Context
	die   context.CancelFunc
	// dead and renewal are guarded by session.mu.
	dead    bool
	renewal *time.Timer
}

type loginFailure struct {
	err         error
	credentials string
	at          time.Time
}

func newSession(pool *Pool, backend *backend, namespace string) *session {
	s := &session{
		pool: pool, backend: backend, namespace: namespace, opening: make(chan struct{}, 1), mayWatch: make(chan struct{}, 1),
	}
	s.alive, s.die = context.WithCancel(context.Background())
	return s
}

// ID names the store.
func (s *session) ID() ID { return s.backend.ID }

// credentials changes whenever a Secret, ConfigMap or ServiceAccount of the store does.
func (s *session) credentials() string {
	var versions strings.Builder
	if version := s.pool.options.Version; version != nil {
		for _, object := range s.backend.inputs(s.namespace) {
			versions.WriteString(version(object) + ",")
		}
	}
	return versions.String()
}

// borrow returns the current login if it was made from the present credentials,
// or whatever they are if outdatedToo is set. The caller must call users.Done.
func (s *session) borrow(outdatedToo bool) *login {
	credentials := s.credentials()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil || s.current.dead || (s.current.credentials != credentials && !outdatedToo) {
		return nil
	}
	s.current.users.Add(1)
	return s.current
}

func (s *session) loggedIn() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current != nil && s.failure.err == nil
}

// acquire returns a login, opening one if need be. The caller must call users.Done.
func (s *session) acquire(ctx context.Context) (*login, error) {
	if current := s.borrow(false); current != nil {
		return current, nil
	}
	select {
	case s.opening <- struct{}{}:
		defer func() { <-s.opening }()
	case <-ctx.Done():
		return nil, fault.From(ctx.Err())
	}
	if current := s.borrow(false); current != nil {
		return current, nil
	}
	credentials := s.credentials()
	if err := s.refusal(credentials); err != nil {
		return nil, err
	}
	fresh := &login{settings: s.backend.settings, credentials: credentials}
	err := fault.Guard(func() (err error) {
		fresh.driver, err = s.backend.provider.Open(ctx, s.config())
		if err == nil {
			fresh.traits = fresh.driver.Traits()
		}
		return unlessBrokenOff(err)
	})
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		if ctx.Err() == nil && !fault.IsPassing(err) {
			s.failure = loginFailure{err: fault.From(err), credentials: credentials, at: time.Now()}
		}
		return nil, fault.From(err)
	}
	return s.install(fresh)
}

func (s *session) refusal(credentials string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		return errStoreChanged
	}
	if s.failure.credentials == credentials && time.Since(s.failure.at) < loginPause {
		return s.failure.err
	}
	return nil
}

func (s *session) config() driver.Config {
	identity := s.pool.options.OperatorIdentity
	if s.backend.clusterWide() {
		identity = identity.ForAdministrator()
	}
	return driver.Config{
		Spec:             s.backend.Spec,
		Settings:         s.backend.settings,
		StoreKind:        string(s.backend.Kind()),
		StoreName:        s.backend.Name,
		StoreUID:         string(s.backend.UID),
		Namespace:        s.namespace,
		Refs:             s.backend.resolver(s.pool.options.Cluster, s.namespace),
		OperatorIdentity: identity,
		Calls: func(provider, call string, err error) {
			s.backend.throttle.counted()
			s.pool.options.Calls.Record(provider, call, err)
		},
	}
}

// install makes a new login the current one. The old one goes only now, so that a
// clean-up can still use it after its credentials have been deleted.
func (s *session) install(fresh *login) (*login, error) {
	fresh.alive, fresh.die = context.WithCancel(s.alive)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		s.retire(fresh)
		return nil, errStoreChanged
	}
	s.retire(s.current)
	s.current, s.failure = fresh, loginFailure{}
	s.scheduleRenewal(fresh)
	fresh.users.Add(1)
	return fresh, nil
}

// scheduleRenewal is called with the lock held.
func (s *session) scheduleRenewal(current *login) {
	renewer, ok := current.driver.(driver.Renewer)
	if !ok {
		return
	}
	var due time.Time
	panicked := fault.Guard(func() error { due = renewer.RenewAt(); return nil })
	if panicked != nil {
		current.dead = true
	}
	if !due.IsZero() {
		current.renewal = time.AfterFunc(max(time.Until(due), loginPause/4), func() { s.renew(current, renewer) })
	}
}

func (s *session) renew(current *login, renewer driver.Renewer) {
	ctx, cancel := context.WithTimeout(context.Background(), s.pool.options.CallTimeout)
	defer cancel()
	err := s.inBackground("renew a login", func() error { return renewer.Renew(ctx) })
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		current.dead = true
	} else if s.current == current {
		s.scheduleRenewal(current)
	}
}

// inBackground runs driver code that no sync waits for, so that only the log can tell of a panic.
func (s *session) inBackground(task string, run func() error) (err error) {
	panicked := fault.Guard(func() error { err = run(); return nil })
	if panicked != nil {
		s.pool.options.Log.Error(panicked, "could not "+task, "namespace", s.ID().Namespace, "store", s.ID().Name)
		return panicked
	}
	return err
}

func (s *session) markDead(used *login) {
	s.mu.Lock()
	defer s.mu.Unlock()
	used.dead = true
}

func (s *session) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.retire(s.current)
	s.current, s.ended = nil, true
	s.die()
}

// retire closes a login once its last call has returned.
func (s *session) retire(old *login) {
	if old == nil {
		return
	}
	old.die()
	if old.renewal != nil {
		old.renewal.Stop()
	}
	if closer, ok := old.driver.(driver.Closer); ok {
		s.pool.closing.Go(func() {
			old.users.Wait()
			ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
			defer cancel()
			// A token that cannot be revoked still runs out by itself.
			_ = s.inBackground("close a login", func() error { return closer.Close(ctx) })
		})
	}
}
