package pull

import (
	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/store"
)

// Uses lists the keys that an ExternalSecret names in one store, and its finds there.
func Uses(es *esv1.ExternalSecret, id store.ID) (keys []string, finds []esv1.Find) {
	for _, entry := range es.Spec.DataFrom {
		switch {
		case storeOf(es, entry.SourceRef) != id:
		case entry.Extract != nil:
			keys = append(keys, entry.Extract.Key)
		case entry.Find != nil:
			finds = append(finds, *entry.Find)
		}
	}
	for _, entry := range es.Spec.Data {
		if storeOf(es, entry.SourceRef) == id {
			keys = append(keys, entry.RemoteRef.Key)
		}
	}
	return keys, finds
}
