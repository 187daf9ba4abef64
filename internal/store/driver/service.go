package driver

import esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"

// Service is what a provider can do, known without a login. It is a row of the table in docs/providers,
// and the conformance suite holds the driver to it.
type Service struct {
	// Title is the service's name, and Page its file in docs/providers.
	Title, Page string
	// Pull, Push, Metadata and Versions stand for ExternalSecrets, PushSecrets, metadataPolicy: Fetch
	// and remoteRef.version. FindByName and FindByTags are the filters of dataFrom.find.
	Pull, Push, Metadata, Versions, FindByName, FindByTags bool
	// FindsAll says that there is a find, but that it has no filter.
	FindsAll bool
	// VersionPrefix makes a Secret's Version, put in front of it, a remoteRef.version.
	VersionPrefix string
	// ReadsWhole says that one call gives every secret of a store. The timers of its objects then meet, to share it.
	ReadsWhole bool
	// BatchSize is set where a BatchReader saves calls that are paid for. The timers of a store's objects then
	// meet, and their keys are read this many at a time.
	BatchSize int
	// Watches says that the driver is a Watcher.
	Watches bool
	// These are cells of the table, whose legend explains them. Empty means no.
	Properties, Binary, Marker, CompareAndSwap string
	// Tested is the best evidence that the driver works, and TestedAgainst names its source, if it has a name.
	Tested        TestLevel
	TestedAgainst string
	// ReadsLag says that a read may still give the old version after the service has announced a new one.
	ReadsLag bool
	// NeverMissingInESO says that ESO took no secret for missing, so that deletionPolicy did nothing there.
	NeverMissingInESO bool
}

// Finds reports whether the service serves dataFrom.find.
func (s Service) Finds() bool { return s.FindByName || s.FindByTags || s.FindsAll }

// Capabilities is what a store's status reports.
func (s Service) Capabilities() esv1.Capabilities {
	switch {
	case !s.Push:
		return esv1.CapabilitiesReadOnly
	case !s.Pull:
		return esv1.CapabilitiesWriteOnly
	}
	return esv1.CapabilitiesReadWrite
}

// TestLevel says how a driver was tested.
type TestLevel string

// The levels, from the strongest. The two in the middle ran against the emulator that the driver is tested with.
const (
	RealServer      TestLevel = "Real server"
	ComparedWithESO TestLevel = "Compared with ESO"
	MakersSDK       TestLevel = "Maker's SDK"
	EmulatorOnly    TestLevel = "Emulator only"
)
