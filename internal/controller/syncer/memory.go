package syncer

import (
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/keyferry/keyferry/internal/controller/inventory"
)

// memory is what is kept of an object of any kind. Only its run touches it, but for status and refreshAsked.
type memory struct {
	uid    types.UID
	status statusMemory
	// refreshAsked is when the run of another object last asked for a refresh of this one.
	refreshAsked atomic.Pointer[time.Time]
	// confirmed says that the cache was once found to be up to date with the object.
	confirmed bool
	// failures counts the runs in a row that failed, and unsaved those that could not write to the object itself.
	failures, unsaved int32
	failingSince      time.Time
	// lastSync is when the last good sync began. refreshTime may lag behind it.
	lastSync time.Time
	// paidUntil runs ahead of the time by syncCost for each recent sync.
	paidUntil time.Time
}

// writtenStatus is a status as JSON.
type writtenStatus struct {
	text []byte
	// version is the resourceVersion that holds it, or empty if the write failed.
	version string
}

func (w writtenStatus) isAheadOf(version string) bool {
	return w.text != nil && (w.version == "" || inventory.IsOlder(version, w.version))
}

// statusMemory holds a status until the cache has it, so that a run never acts on the one before the last.
type statusMemory struct {
	mu            sync.Mutex
	latest        writtenStatus
	cachedVersion string
	// liveVersion is the one that the API server had when the cache was last checked against it.
	liveVersion string
}

func (m *statusMemory) get() writtenStatus {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.latest
}

func (m *statusMemory) set(latest writtenStatus) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.latest = latest
	m.dropIfCached()
}

func (m *statusMemory) sawLive(version string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.liveVersion = version
}

// cached reports whether the version was made after a check against the API server.
func (m *statusMemory) cached(version string) (sinceCheck bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cachedVersion = version
	m.dropIfCached()
	return m.liveVersion != "" && inventory.IsOlder(m.liveVersion, version)
}

func (m *statusMemory) dropIfCached() {
	if m.cachedVersion != "" && !m.latest.isAheadOf(m.cachedVersion) {
		m.latest = writtenStatus{}
	}
}
