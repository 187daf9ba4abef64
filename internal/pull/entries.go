package pull

import (
	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	"github.com/keyferry/keyferry/internal/store"
)

// StoreOf returns the store of the entry that has this sourceRef. Its name is empty if there is none.
func StoreOf(es *esv1.ExternalSecret, source *esv1.SourceRef) store.ID { return storeOf(es, source) }
