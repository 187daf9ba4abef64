package clouds_test

import (
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/keyferry/keyferry/test/e2e/world"
	emulator "github.com/keyferry/keyferry/test/emulator/aws"
)

var receiving = regexp.MustCompile(`receiving notifications.*?(127\.0\.0\.1:\d+)`)

// notifyAhead announces a version that only the read after the notification's own gives.
func notifyAhead(t *testing.T, cloud *emulator.Server) {
	var notified atomic.Bool
	var readsSince atomic.Int32
	t.Cleanup(cloud.Intercept(func(call emulator.Call) *emulator.Reply {
		switch {
		case call.Text("SecretId") != "lagging":
			return nil
		case notified.Load() && readsSince.Add(1) > 1:
			return emulator.Success(map[string]string{"SecretString": "new", "VersionId": "2"})
		}
		return emulator.Success(map[string]string{"SecretString": "old", "VersionId": "1"})
	}))
	s := w.Space(t)
	s.Applyf(store, "SecretsManager")
	s.Delete(world.ExternalSecret, "back")
	s.Patch(world.SecretStore, "aws", `{spec: {notifications: [{awsEventBridge: {secretRef: {name: aws, key: id}}}]}}`)
	s.WaitReady(world.SecretStore, "aws")
	s.Apply(`{apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: db},
  spec: {secretStoreRef: {name: aws}, data: [{secretKey: password, remoteRef: {key: lagging}}]}}`)
	s.WaitSecret("db", map[string]string{"password": "old"})
	s.WaitReady(world.ExternalSecret, "db")

	notified.Store(true)
	hook := "http://" + receiving.FindStringSubmatch(w.Operator.Logs())[1] + "/hooks/" + s.Name + "/aws"
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, hook, strings.NewReader(
		`{"source": "aws.secretsmanager", "detail-type": "Secret Label Updated", "detail": {"name": "lagging"}}`))
	world.Must(t, err)
	request.Header.Set("X-Api-Key", "example")
	response, err := http.DefaultClient.Do(request)
	world.Must(t, err)
	world.Must(t, response.Body.Close())
	if response.StatusCode != http.StatusAccepted {
		t.Fatalf("the receiver answered %s", response.Status)
	}
	s.WaitSecret("db", map[string]string{"password": "new"})
}
