# Everything in this directory is written by `make generate`.
apiVersion: kustomize.config.k8s.io/v1beta1
commonAnnotations:
  argocd.argoproj.io/sync-options: Prune=false,Delete=false
  kustomize.toolkit.fluxcd.io/prune: disabled
kind: Kustomization
patches:
- patch: |
    - {op: copy, from: /spec/versions/0, path: /spec/versions/-}
    - {op: add, path: /spec/versions/1/name, value: "v1beta1"}
    - {op: add, path: /spec/versions/1/storage, value: false}
  target:
    name: clusterexternalsecrets.external-secrets.io
- patch: |
    - {op: copy, from: /spec/versions/0, path: /spec/versions/-}
    - {op: add, path: /spec/versions/1/name, value: "v1beta1"}
    - {op: add, path: /spec/versions/1/storage, value: false}
    - {op: copy, from: /spec/versions/0, path: /spec/versions/-}
    - {op: add, path: /spec/versions/2/name, value: "v1alpha1"}
    - {op: add, path: /spec/versions/2/storage, value: false}
  target:
    name: clustersecretstores.external-secrets.io
- patch: |
    - {op: copy, from: /spec/versions/0, path: /spec/versions/-}
    - {op: add, path: /spec/versions/1/name, value: "v1beta1"}
    - {op: add, path: /spec/versions/1/storage, value: false}
    - {op: copy, from: /spec/versions/0, path: /spec/versions/-}
    - {op: add, path: /spec/versions/2/name, value: "v1alpha1"}
    - {op: add, path: /spec/versions/2/schema/openAPIV3Schema/properties/spec/properties/target/properties/template/properties/engineVersion/default, value: "v1"}
    - {op: add, path: /spec/versions/2/storage, value: false}
  target:
    name: externalsecrets.external-secrets.io
- patch: |
    - {op: copy, from: /spec/versions/0, path: /spec/versions/-}
    - {op: add, path: /spec/versions/1/name, value: "v1beta1"}
    - {op: add, path: /spec/versions/1/storage, value: false}
    - {op: copy, from: /spec/versions/0, path: /spec/versions/-}
    - {op: add, path: /spec/versions/2/name, value: "v1alpha1"}
    - {op: add, path: /spec/versions/2/storage, value: false}
  target:
    name: secretstores.external-secrets.io
resources:
- acraccesstokens.generators.external-secrets.io.json
- beyondtrustworkloadcredentialsdynamicsecrets.generators.external-secrets.io.json
- cloudsmithaccesstokens.generators.external-secrets.io.json
- clusterexternalsecrets.external-secrets.io.json
- clustergenerators.generators.external-secrets.io.json
- clusterpushsecrets.external-secrets.io.json
- clustersecretstores.external-secrets.io.json
- ecrauthorizationtokens.generators.external-secrets.io.json
- externalsecrets.external-secrets.io.json
- fakes.generators.external-secrets.io.json
- gcraccesstokens.generators.external-secrets.io.json
- generatorstates.generators.external-secrets.io.json
- githubaccesstokens.generators.external-secrets.io.json
- gitlabdeploytokens.generators.external-secrets.io.json
- grafanas.generators.external-secrets.io.json
- mfas.generators.external-secrets.io.json
- passwords.generators.external-secrets.io.json
- pushsecrets.external-secrets.io.json
- quayaccesstokens.generators.external-secrets.io.json
- secretstores.external-secrets.io.json
- sshkeys.generators.external-secrets.io.json
- stssessiontokens.generators.external-secrets.io.json
- uuids.generators.external-secrets.io.json
- vaultdynamicsecrets.generators.external-secrets.io.json
- webhooks.generators.external-secrets.io.json
