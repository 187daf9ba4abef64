// Package pull turns an ExternalSecret into the object that its target should be.
// It writes nothing. Specs must be normalised.
package pull

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/keys"
	"github.com/keyferry/keyferry/internal/store"
)

// Sources is where an ExternalSecret's entries lead.
type Sources struct {
	// Store opens a store for the ExternalSecret's namespace.
	Store func(ctx context.Context, id store.ID) (*store.Store, error)
	// Generate gives the values of an entry with a generatorRef, after its rewrite. It may be nil.
	Generate func(ctx context.Context, entry esv1.ExternalSecretDataFrom) (map[string][]byte, error)
	// Since is when the reason for this sync arose. No older read is used.
	Since time.Time
	// Unhurried says that the reason is a timer, so that the reads may wait a moment to share a call.
	Unhurried bool
	// ScopeMayHaveChanged says that something else than the ExternalSecret has changed since its last good sync.
	ScopeMayHaveChanged bool
}

// Fetched is the result of all the entries.
type Fetched struct {
	Data map[string][]byte
	// Missing describes each entry that was left out because its remote secret is not there.
	Missing []string
	// MissingOptional names each optional entry that was left out.
	MissingOptional []string
	// Held names the remote versions in Data, sorted.
	Held []esv1.RemoteSource
}

// Fetch reads every entry: dataFrom first, then data, the later key winning.
func Fetch(ctx context.Context, es *esv1.ExternalSecret, sources Sources) (Fetched, error) {
	f, err := newFetcher(es, sources)
	if err != nil {
		return Fetched{}, err
	}
	fetched := Fetched{Data: map[string][]byte{}}
	f.prefetch(ctx, f.entries)
	for _, each := range f.entries {
		if f.hold.leavesOut(each) {
			if each.Optional {
				fetched.MissingOptional = append(fetched.MissingOptional, each.describe(": "))
			}
			continue
		}
		data, err := f.read(ctx, each)
		switch {
		case err == nil:
			maps.Copy(fetched.Data, data)
		case f.hold.binds(each) && (!each.Optional || !fault.Is(err, fault.NoProperty)):
			return Fetched{}, f.hold.failure(each, err)
		case each.Optional && (fault.IsMissing(err) || fault.Is(err, fault.NoProperty)):
			fetched.MissingOptional = append(fetched.MissingOptional, each.describe(": "))
		case fault.IsMissing(err) && es.Spec.Target.DeletionPolicy != esv1.DeletionPolicyRetain:
			fetched.Missing = append(fetched.Missing, "secret does not exist at provider using "+each.describe("="))
		default:
			return Fetched{}, each.failure(err)
		}
	}
	fetched.Held = f.held()
	if err := cmp.Or(f.hold.check(es, fetched.Held), f.checkOmitted(es, len(fetched.Held))); err != nil {
		return Fetched{}, err
	}
	return fetched, nil
}

// checkOmitted stands in for Scope.CheckFind where the status does not name all that was read, and can only count.
func (f fetcher) checkOmitted(es *esv1.ExternalSecret, read int) error {
	omitted := int(es.Status.OmittedSources)
	if !f.ScopeMayHaveChanged || omitted == 0 || read >= len(es.Status.Sources)+omitted || es.Spec.Target.Immutable {
		return nil
	}
	for _, each := range f.entries {
		if reader := f.readers[each.Store]; each.Find != nil && reader != nil {
			if err := reader.Scope().CheckShrunkFind(); err != nil {
				return each.failure(err)
			}
		}
	}
	return nil
}

// describe takes a separator, since ESO's events and errors differ in it.
func (e Entry) describe(separator string) string {
	if e.Extract == nil || e.Extract.Key == "" {
		return e.Field
	}
	return e.Field + " (key" + separator + e.Extract.Key + ")"
}

func (e Entry) failure(err error) error {
	if fault.IsMissing(err) {
		err = fault.Wrap(err, "Secret does not exist")
	}
	if e.Extract != nil {
		err = fault.OnKey(err, e.Extract.Key)
	}
	return fault.Summarize(fault.At(err, "%s", e.Field),
		"could not get secret data from provider: error processing %s, err", e.describe(": "))
}

type fetcher struct {
	Sources
	entries     []Entry
	hold        Hold
	lastSources []esv1.RemoteSource
	readers     map[store.ID]*store.Reader
}

func newFetcher(es *esv1.ExternalSecret, sources Sources) (fetcher, error) {
	hold, err := HoldOf(es)
	return fetcher{
		Sources: sources, entries: Entries(es), hold: hold, lastSources: es.Status.Sources,
		readers: map[store.ID]*store.Reader{},
	}, err
}

func (f fetcher) reader(ctx context.Context, id store.ID) (*store.Reader, error) {
	if id.Name == "" {
		return nil, fault.New(fault.Invalid, "the entry has no store").Remedy("set spec.secretStoreRef or sourceRef.storeRef")
	}
	if f.readers[id] == nil {
		opened, err := f.Store(ctx, id)
		if err != nil {
			return nil, fault.About(err, id.Object())
		}
		reader := opened.Reader(f.Since)
		if f.Unhurried {
			reader.ShareBatches()
		}
		if f.hold.covers(id) {
			if err := reader.Pin(ctx, f.hold.pins(f.entries, id)); err != nil {
				return nil, fault.About(err, id.Object())
			}
		}
		f.readers[id] = reader
	}
	return f.readers[id], nil
}

func (f fetcher) prefetch(ctx context.Context, entries []Entry) {
	wanted := map[store.ID][]esv1.RemoteRef{}
	for _, each := range entries {
		if each.Extract != nil {
			wanted[each.Store] = append(wanted[each.Store], *each.Extract)
		}
	}
	for id, refs := range wanted {
		// The entry reports a store that cannot be opened.
		if reader, err := f.reader(ctx, id); err == nil {
			reader.Prefetch(ctx, refs)
		}
	}
}

func (f fetcher) read(ctx context.Context, e Entry) (map[string][]byte, error) {
	switch {
	case e.generates() && e.Item != nil:
		return nil, fault.New(fault.Invalid, "a generator cannot be used in spec.data").Remedy("move it to spec.dataFrom")
	case e.reads():
		return f.readStore(ctx, e)
	case !e.generates():
		return nil, nil
	case f.Generate == nil:
		return nil, fault.New(fault.Unsupported, "only the operator runs generators")
	}
	return f.Generate(ctx, e.ExternalSecretDataFrom)
}

func (f fetcher) readStore(ctx context.Context, e Entry) (map[string][]byte, error) {
	reader, err := f.reader(ctx, e.Store)
	switch {
	case err != nil:
		return nil, err
	case e.Extract == nil:
		if err := reader.Scope().CheckFind(*e.Find, f.lastRead(e.Store)); err != nil {
			return nil, err
		}
		return find(ctx, reader, *e.Find, e.Rewrite)
	}
	data := map[string][]byte{}
	if e.Item != nil {
		data[e.Item.SecretKey], err = reader.Value(ctx, *e.Extract)
	} else {
		data, err = reader.Members(ctx, *e.Extract)
	}
	if e.Item == nil && err == nil {
		data, err = rename(ctx, data, e.Rewrite, e.Extract.ConversionStrategy)
	}
	if err != nil {
		return nil, err
	}
	return data, decode(data, e.Extract.DecodingStrategy, e.Extract.NullBytePolicy)
}

// lastRead lists the keys of a store that the target got its values from.
func (f fetcher) lastRead(id store.ID) (keys []string) {
	for _, source := range f.lastSources {
		if source.Store == id.String() {
			keys = append(keys, source.Key)
		}
	}
	return keys
}

func find(ctx context.Context, reader *store.Reader, query esv1.Find, steps []esv1.Rewrite) (map[string][]byte, error) {
	found, err := reader.Find(ctx, query)
	data := found.Values
	if err == nil && found.ConvertsFirst {
		data, err = keys.Convert(query.ConversionStrategy, data)
	}
	if err == nil {
		data, err = rename(ctx, data, steps, query.ConversionStrategy)
	}
	if err != nil {
		return nil, err
	}
	return data, decode(data, query.DecodingStrategy, query.NullBytePolicy)
}

// rename applies the rewrites or, if there are none, the conversion.
func rename(
	ctx context.Context, data map[string][]byte, steps []esv1.Rewrite, conversion esv1.ConversionStrategy,
) (renamed map[string][]byte, err error) {
	if len(steps) > 0 {
		renamed, err = keys.Apply(ctx, steps, data)
	} else {
		renamed, err = keys.Convert(conversion, data)
	}
	if err != nil {
		return nil, err
	}
	return renamed, keys.CheckKeys(renamed)
}

func decode(data map[string][]byte, strategy esv1.DecodingStrategy, nullBytes esv1.NullBytePolicy) error {
	for _, key := range slices.Sorted(maps.Keys(data)) {
		decoded, err := keys.Decode(strategy, data[key])
		if err != nil {
			return fault.Wrap(err, "key %q", key)
		}
		if nullBytes == esv1.NullBytePolicyFail && bytes.IndexByte(decoded, 0) >= 0 {
			return fault.New(fault.Invalid, "key %q holds a null byte, and nullBytePolicy is Fail", key)
		}
		data[key] = decoded
	}
	return nil
}

func (f fetcher) held() []esv1.RemoteSource {
	var held []esv1.RemoteSource
	for id, reader := range f.readers {
		for _, read := range reader.Held() {
			held = append(held, esv1.RemoteSource{Store: id.String(), Key: read.Key, Version: read.Version})
		}
	}
	slices.SortFunc(held, compareRemote)
	return slices.Compact(held)
}

func compareRemote(a, b esv1.RemoteSource) int {
	return cmp.Or(cmp.Compare(a.Store, b.Store), cmp.Compare(a.Key, b.Key), cmp.Compare(a.Version, b.Version))
}
