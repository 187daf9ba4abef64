package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	esv1 "github.com/keyferry/keyferry/api/externalsecrets/v1"
	emulator "github.com/keyferry/keyferry/test/emulator/aws"
	"github.com/keyferry/keyferry/test/testenv"
)

const awsStore = "aws"

// awsRefreshes counts the calls for one round of refreshes, of objects with a key each on one store.
func awsRefreshes(ctx context.Context, b *bench) error {
	moto, err := testenv.StartMoto()
	if err != nil {
		return err
	}
	defer moto.Stop()
	cloud := emulator.Start(moto.URL)
	defer cloud.Close()
	who, load := b.keyferry, workload{objects: 2 * b.objects, interval: time.Minute}
	who.env = []string{"AWS_ENDPOINT_URL=" + cloud.URL}
	fmt.Printf("\n## A round of refreshes of %d objects on one AWS store\n\n| | Keys read | Calls |\n|---|---|---|\n",
		load.objects)
	for _, service := range []esv1.AWSService{esv1.AWSServiceSecretsManager, esv1.AWSServiceParameterStore} {
		load.prepare = func(ctx context.Context, s *stage) error { return s.prepareAWS(ctx, cloud, service) }
		s, err := b.launch(ctx, who, load)
		if err != nil {
			return err
		}
		cloud.TakeCalls()
		calls, read := 0, map[string]bool{}
		err = poll(ctx, 100*time.Millisecond, func() error {
			for _, call := range cloud.TakeCalls() {
				calls++
				noteKeys(call, read)
			}
			if len(read) < load.objects {
				return fmt.Errorf("only %d keys were read again", len(read))
			}
			return nil
		})
		if s.close(); err != nil {
			return err
		}
		fmt.Printf("| %s | %d | %d |\n", service, len(read), calls)
		b.note(fmt.Sprintf("Calls for a round on %s", service), float64(calls))
	}
	return nil
}

func noteKeys(call emulator.Call, read map[string]bool) {
	for _, field := range []string{"SecretId", "Name", "SecretIdList", "Names"} {
		switch named := call.Input[field].(type) {
		case string:
			read[named] = true
		case []any:
			for _, key := range named {
				read[fmt.Sprint(key)] = true
			}
		}
	}
}

func (s *stage) prepareAWS(ctx context.Context, cloud *emulator.Server, service esv1.AWSService) error {
	at := metav1.ObjectMeta{Namespace: tenant(0), Name: awsStore}
	provider := &esv1.AWSProvider{Service: service, Region: emulator.Region, Auth: esv1.AWSAuth{
		SecretRef: &esv1.AWSAuthSecretRef{
			AccessKeyIDSecretRef:     &esv1.SecretKeySelector{Name: awsStore, Key: "id"},
			SecretAccessKeySecretRef: &esv1.SecretKeySelector{Name: awsStore, Key: "secret"},
		},
	}}
	err := s.create(ctx,
		&corev1.Secret{ObjectMeta: at, StringData: map[string]string{"id": "example", "secret": "example"}},
		&esv1.SecretStore{ObjectMeta: at, Spec: esv1.SecretStoreSpec{Provider: esv1.SecretStoreProvider{AWS: provider}}})
	if err != nil {
		return err
	}
	secrets, parameters := secretsmanager.NewFromConfig(cloud.Config("bench")), ssm.NewFromConfig(cloud.Config("bench"))
	return parallel(ctx, s.objects, func(ctx context.Context, i int) (err error) {
		key := keyName(i)
		text, _ := json.Marshal(valuesOf(key))
		if service == esv1.AWSServiceSecretsManager {
			_, err = secrets.CreateSecret(ctx, &secretsmanager.CreateSecretInput{Name: &key, SecretString: new(string(text))})
		} else {
			_, err = parameters.PutParameter(ctx, &ssm.PutParameterInput{Name: &key, Value: new(string(text)), Type: "String"})
		}
		es := s.externalSecret(at.Namespace, key, key)
		es.Spec.SecretStoreRef.Name = awsStore
		return errors.Join(err, s.create(ctx, es))
	})
}
