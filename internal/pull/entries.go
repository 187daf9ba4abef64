package pull

import (
	"fmt"
	"slices"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/store"
)

// Entry is an item of dataFrom or of data. An item of data has its remoteRef in Extract.
type Entry struct {
	esv1.ExternalSecretDataFrom
	Field string
	Store store.ID
	// Item is set for an item of data.
	Item *esv1.ExternalSecretData
}

// Entries lists the entries in the order in which they are read.
func Entries(es *esv1.ExternalSecret) []Entry {
	entries := make([]Entry, 0, len(es.Spec.DataFrom)+len(es.Spec.Data))
	for i, item := range es.Spec.DataFrom {
		entries = append(entries, Entry{item, fmt.Sprintf("spec.dataFrom[%d]", i), StoreOf(es, item.SourceRef), nil})
	}
	for i := range es.Spec.Data {
		item := &es.Spec.Data[i]
		common := esv1.ExternalSecretDataFrom{Extract: &item.RemoteRef, SourceRef: item.SourceRef, Optional: item.Optional}
		entries = append(entries, Entry{common, fmt.Sprintf("spec.data[%d]", i), StoreOf(es, item.SourceRef), item})
	}
	return entries
}

func (e Entry) reads() bool     { return e.Extract != nil || e.Find != nil }
func (e Entry) generates() bool { return e.SourceRef != nil && e.SourceRef.GeneratorRef != nil }

// StoreOf returns the store of the entry that has this sourceRef. Its name is empty if there is none.
func StoreOf(es *esv1.ExternalSecret, source *esv1.SourceRef) store.ID {
	ref := es.Spec.SecretStoreRef
	if source != nil && source.StoreRef != nil {
		ref = *source.StoreRef
	}
	return store.IDOf(ref.Kind, es.Namespace, ref.Name)
}

// Stores lists the stores that an ExternalSecret reads.
func Stores(es *esv1.ExternalSecret) (ids []store.ID) {
	add := func(source *esv1.SourceRef) {
		if id := StoreOf(es, source); id.Name != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	// This runs several times for each sync, so it does without Entries.
	for i := range es.Spec.DataFrom {
		if entry := (Entry{ExternalSecretDataFrom: es.Spec.DataFrom[i]}); entry.reads() {
			add(entry.SourceRef)
		}
	}
	for i := range es.Spec.Data {
		add(es.Spec.Data[i].SourceRef)
	}
	return ids
}

// Uses lists the keys that an ExternalSecret names in one store, and its finds there.
func Uses(es *esv1.ExternalSecret, id store.ID) (keys []string, finds []esv1.Find) {
	for _, each := range Entries(es) {
		switch {
		case each.Store != id:
		case each.Extract != nil:
			keys = append(keys, each.Extract.Key)
		case each.Find != nil:
			finds = append(finds, *each.Find)
		}
	}
	return keys, finds
}
