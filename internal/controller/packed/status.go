package packed

import (
	"context"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keyferry/keyferry/internal/marks"
)

// UpdateStatus sends a status with the rest of the object as the API server last gave it, which costs that
// server less than a patch. It returns the new resourceVersion, or none if a patch is needed after
// all: the cache is behind, or the operator's role is from a release that asked for no updates.
func (c *Cache) UpdateStatus(ctx context.Context, object client.Object, status []byte) (string, error) {
	cached := c.objects.textOf(client.ObjectKeyFromObject(object))
	if cached == "" || c.mayNotUpdate.Load() {
		return "", nil
	}
	whole := cached.unpack()
	if gjson.GetBytes(whole, "metadata.uid").Str != string(object.GetUID()) {
		return "", nil
	}
	whole, err := sjson.SetRawBytes(whole, "status", status)
	if err != nil {
		return "", err
	}
	result := c.api.Put().Namespace(object.GetNamespace()).Resource(resource.Resource).Name(object.GetName()).
		SubResource("status").Param("fieldManager", marks.StatusManager).Body(whole).Do(ctx)
	reply, _ := result.Raw()
	switch err := result.Error(); {
	case apierrors.IsForbidden(err):
		c.mayNotUpdate.Store(true)
		return "", nil
	case apierrors.IsConflict(err):
		return "", nil
	case err != nil:
		return "", err
	}
	return gjson.GetBytes(reply, "metadata.resourceVersion").Str, nil
}
