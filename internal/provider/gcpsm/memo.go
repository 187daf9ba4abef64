package gcpsm

import "sync"

const maxMemos = 20_000

// memo is a bounded map for what is useful to remember and harmless to forget.
type memo[V any] struct {
	mu      sync.Mutex
	entries map[string]V
}

func (m *memo[V]) get(key string) (V, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	found, ok := m.entries[key]
	return found, ok
}

func (m *memo[V]) set(key string, entry V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil {
		m.entries = map[string]V{}
	}
	if _, known := m.entries[key]; !known && len(m.entries) >= maxMemos {
		for victim := range m.entries {
			delete(m.entries, victim)
			break
		}
	}
	m.entries[key] = entry
}

func (m *memo[V]) forget(key string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.entries, key)
}
