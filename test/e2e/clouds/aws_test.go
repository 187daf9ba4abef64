package clouds_test

import (
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/keyferry/keyferry/test/e2e/world"
	emulator "github.com/keyferry/keyferry/test/emulator/aws"
	"github.com/keyferry/keyferry/test/testenv"
)

const store = `
apiVersion: v1
kind: Secret
metadata: {name: aws}
stringData: {id: example, secret: example}
---
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: aws}
spec:
  provider:
    aws:
      service: %s
      region: ` + emulator.Region + `
      auth:
        secretRef:
          accessKeyIDSecretRef: {name: aws, key: id}
          secretAccessKeySecretRef: {name: aws, key: secret}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: back}
spec:
  refreshInterval: 1s
  secretStoreRef: {name: aws}
  target: {deletionPolicy: Delete}
  dataFrom: [{extract: {key: /app/db}}]
`

const pushSecret = `
apiVersion: external-secrets.io/v1alpha1
kind: PushSecret
metadata: {name: db}
spec:
  deletionPolicy: Delete
  secretStoreRefs: [{name: aws}]
  selector: {secret: {name: source}}
  data:
    - match: {secretKey: password, remoteRef: {remoteKey: /app/db, property: %s}}
      metadata:
        apiVersion: kubernetes.external-secrets.io/v1alpha1
        kind: PushSecretMetadata
        spec: {tags: {team: payments}}
`

// TestTheOperatorOnAWS runs against moto, behind the emulator that corrects it.
func TestTheOperatorOnAWS(t *testing.T) {
	moto, err := testenv.StartMoto()
	world.Must(t, err)
	t.Cleanup(moto.Stop)
	cloud := emulator.Start(moto.URL)
	t.Cleanup(cloud.Close)
	runOperator(t, "AWS_ENDPOINT_URL="+cloud.URL, "--receiver-addr=127.0.0.1:0")

	t.Run("a notification that is ahead of reads", func(t *testing.T) {
		t.Parallel()
		notifyAhead(t, cloud)
	})
	for _, service := range []string{"SecretsManager", "ParameterStore"} {
		t.Run("push, pull, delete and push again in "+service, func(t *testing.T) {
			t.Parallel()
			s := w.Space(t)
			s.SetSecret("source", map[string]string{"password": world.Marker})
			s.Applyf(store, service)
			// The second round must not bring back the property of the first.
			for round, property := range []string{"old", "new"} {
				s.Applyf(pushSecret, property)
				s.WaitReady(world.PushSecret, "db")
				rotated := fmt.Sprint(world.Marker, round)
				s.SetSecret("source", map[string]string{"password": rotated})
				s.WaitSecret("back", map[string]string{property: rotated})
				s.Delete(world.PushSecret, "db")
				s.WaitGone(world.PushSecret, "db")
				s.WaitGone(world.Secret, "back")
			}
			if service == "SecretsManager" {
				wantTaggedAndDeleted(t, cloud)
			}
		})
	}
}

func wantTaggedAndDeleted(t *testing.T, cloud *emulator.Server) {
	described, err := secretsmanager.NewFromConfig(cloud.Config("test")).
		DescribeSecret(t.Context(), &secretsmanager.DescribeSecretInput{SecretId: new("/app/db")})
	world.Must(t, err)
	tags := map[string]string{}
	for _, tag := range described.Tags {
		tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	if tags["team"] != "payments" || tags["managed-by"] != "external-secrets" || described.DeletedDate == nil {
		t.Errorf("the secret has the tags %v, and was deleted at %v", tags, described.DeletedDate)
	}
}
