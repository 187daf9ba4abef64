# A value that External Secrets Operator's chart has too means the same here.
# Any other is accepted, and the install notes list it as having no effect.

image:
  # Required, since no image is published: `make image push IMAGE=...` makes yours.
  repository: ""
  # The default is the chart's appVersion.
  tag: ""
  # Wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# external-secrets gives every object the name that it has in that operator's chart.
nameOverride: ""
fullnameOverride: ""
namespaceOverride: ""
commonLabels: {}

# The CRDs are upgraded with the chart, and outlast an uninstall.
installCRDs: true
crds:
  annotations: {}
  createClusterExternalSecret: true
  createClusterGenerator: true
  createClusterPushSecret: true
  createClusterSecretStore: true
  createPushSecret: true
  createSecretStore: true

# Replicas of each instance. One works, and the others stand by.
replicaCount: 1
# Always on with more than one replica.
leaderElect: true
# Name of the Lease. The default is external-secrets-controller, followed by any class but the default.
leaderElectionID: ""

# The spec.controller of the stores to serve.
controllerClass: ""
# Instead: one instance, with a Lease of its own, for each class. The first also serves
# what names no class, ClusterExternalSecrets, ClusterPushSecrets and Crossplane's kinds.
controllerClasses: []

# Serve only these namespaces. The two values are added together.
scopedNamespace: ""
scopedNamespaces: []
# Use Roles only, and serve no cluster-scoped kind. With no namespace named, serve the release's.
scopedRBAC: false

# Recorded on what is pushed. A remote secret that names another cluster is left alone.
clusterName: ""

# false withholds the operator's own token and cloud identity from SecretStores and namespaced generators.
tenantOperatorIdentity: true

# Each switches a kind off, together with the rights that it needs.
processSecretStore: true
processClusterStore: true
processClusterExternalSecret: true
processPushSecret: true
processClusterPushSecret: true
processClusterGenerator: true

rolloutRestart:
  # Grants the right to restart Deployments, StatefulSets, DaemonSets and Argo Rollouts,
  # for spec.target.rolloutRestart and restartConsumers.
  enabled: true

genericTargets:
  # Lets an ExternalSecret write ConfigMaps, and the resources below.
  enabled: false
  # Items of {apiGroup, resources, verbs}; verbs is optional.
  resources: []

crossplane:
  # Serves Crossplane's GCP Secret, SecretVersion and ProviderConfig. Stop Crossplane's provider first.
  enabled: false
  installCRDs: true

# Objects of a kind that are synced at a time. Unset, the operator's default applies.
concurrent: null
log:
  level: info
  timeEncoding: epoch
# Flags of `keyferry run`, as name: value. An empty value gives the bare flag.
extraArgs: {}

receiver:
  # Takes change notifications from stores, through a Service.
  enabled: false
  port: 8083
  # A Secret with tls.crt and tls.key. Without one the receiver speaks plain HTTP.
  tlsSecretName: ""
  service:
    type: ClusterIP
    port: 8083
    annotations: {}

metrics:
  listen:
    port: 8080
    secure:
      enabled: false
      # Mount it with extraVolumes. Without it the certificate is self-signed.
      certDir: ""
      certFile: tls.crt
      keyFile: tls.key
    auth:
      # A scraper then needs a binding to the ClusterRole <fullname>-metrics-reader. Needs secure.
      enabled: false
  service:
    enabled: false
    port: 8080
    annotations: {}
serviceMonitor:
  enabled: false
  namespace: ""
  additionalLabels: {}
  interval: 30s
  scrapeTimeout: ""
  honorLabels: false
  metricRelabelings: []
  relabelings: []
  # With metrics.listen.secure. The default accepts any certificate.
  tlsConfig: {}
prometheusRule:
  # Installs files/alerts.yaml.
  enabled: false
  additionalLabels: {}
grafanaDashboard:
  # Installs files/dashboard.json as a ConfigMap for Grafana's sidecar.
  enabled: false
  sidecarLabel: grafana_dashboard
  sidecarLabelValue: "1"
  annotations: {}

serviceAccount:
  create: true
  # Cloud identities are bound to this name and the release's namespace.
  name: ""
  annotations: {}
  extraLabels: {}
rbac:
  create: true
  # Stores that log in with a serviceAccountRef need this.
  serviceAccountTokenCreate: true
  aggregateToView: true
  aggregateToEdit: true
  # Who may read ClusterSecretStores and ClusterGenerators, as keyferry diff, render and exec must.
  # RBAC subjects, such as {kind: Group, name: developers}. They get no Secret by it.
  clusterStoreReaders: []
  servicebindings:
    create: true
# Grants what owner references need where the API server checks them, as on OpenShift.
openshiftFinalizers: true
# Binds system:auth-delegator, for a Vault that reviews a token with that token itself.
systemAuthDelegator: false

podDisruptionBudget:
  # Unset, it is on with more than one replica.
  enabled: null
  minAvailable: 1
  # Wins over minAvailable.
  maxUnavailable: null

networkPolicy:
  enabled: false
  # Who may reach each port, as NetworkPolicy peers. Empty means anyone.
  metricsFrom: []
  receiverFrom: []
  # Egress rules. Empty leaves egress open; otherwise allow DNS, the API server and your stores.
  egress: []

# These defaults meet the restricted Pod Security Standard.
podSecurityContext:
  enabled: true
securityContext:
  enabled: true
  allowPrivilegeEscalation: false
  capabilities:
    drop: [ALL]
  readOnlyRootFilesystem: true
  runAsNonRoot: true
  runAsUser: 1000
  seccompProfile:
    type: RuntimeDefault

# Anything in resources replaces defaultResources as a whole. Those fit 10,000 objects, and set no limit, at which
# a larger fleet would be killed. docs/performance.md has the sizing.
resources: {}
defaultResources:
  requests: {cpu: 50m, memory: 128Mi}
deploymentAnnotations: {}
podAnnotations: {}
podLabels: {}
priorityClassName: ""
revisionHistoryLimit: 10
strategy: {}
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
hostNetwork: false
hostAliases: []
dnsPolicy: ""
dnsConfig: {}
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
extraContainers: []
extraInitContainers: []
# Further manifests, as objects or text. They are rendered as templates.
extraObjects: []

# Each applies where the value of the same name above is empty.
global:
  repository: ""
  imagePullSecrets: []
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []
