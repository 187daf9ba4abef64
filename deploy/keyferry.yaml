# Written by `make generate` from charts/keyferry. The CRDs and the namespace are apart: see kustomization.yaml.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "keyferry"
  namespace: "keyferry"
  labels:
    app.kubernetes.io/instance: keyferry
    app.kubernetes.io/name: keyferry
    app.kubernetes.io/version: v0.1.0
    keyferry.io/operator: keyferry
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "keyferry-view"
  labels:
    app.kubernetes.io/instance: keyferry
    app.kubernetes.io/name: keyferry
    app.kubernetes.io/version: v0.1.0
    keyferry.io/operator: keyferry
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [external-secrets.io]
    resources: [externalsecrets, secretstores, pushsecrets, clusterexternalsecrets, clustersecretstores, clusterpushsecrets]
    verbs: [get, list, watch]
  - apiGroups: [generators.external-secrets.io]
    resources: [acraccesstokens, beyondtrustworkloadcredentialsdynamicsecrets, cloudsmithaccesstokens, ecrauthorizationtokens, fakes, gcraccesstokens, githubaccesstokens, gitlabdeploytokens, grafanas, mfas, passwords, quayaccesstokens, sshkeys, stssessiontokens, uuids, vaultdynamicsecrets, webhooks]
    verbs: [get, list, watch]
  - apiGroups: [generators.external-secrets.io]
    resources: [clustergenerators, generatorstates]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "keyferry-edit"
  labels:
    app.kubernetes.io/instance: keyferry
    app.kubernetes.io/name: keyferry
    app.kubernetes.io/version: v0.1.0
    keyferry.io/operator: keyferry
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [external-secrets.io]
    resources: [externalsecrets, secretstores, pushsecrets]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [generators.external-secrets.io]
    resources: [acraccesstokens, beyondtrustworkloadcredentialsdynamicsecrets, cloudsmithaccesstokens, ecrauthorizationtokens, fakes, gcraccesstokens, githubaccesstokens, gitlabdeploytokens, grafanas, mfas, passwords, quayaccesstokens, sshkeys, stssessiontokens, uuids, vaultdynamicsecrets, webhooks]
    verbs: [create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "keyferry-servicebindings"
  labels:
    app.kubernetes.io/instance: keyferry
    app.kubernetes.io/name: keyferry
    app.kubernetes.io/version: v0.1.0
    keyferry.io/operator: keyferry
    servicebinding.io/controller: "true"
rules:
  - apiGroups: [external-secrets.io]
    resources: [externalsecrets, pushsecrets]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "keyferry-controller"
  labels:
    app.kubernetes.io/instance: keyferry
    app.kubernetes.io/name: keyferry
    app.kubernetes.io/version: v0.1.0
    keyferry.io/operator: keyferry
rules:
  - apiGroups: [external-secrets.io]
    resources: [externalsecrets]
    verbs: [get, list, watch, patch]
  - apiGroups: [external-secrets.io]
    resources: [externalsecrets/status]
    verbs: [patch, update]
  - apiGroups: [external-secrets.io]
    resources: [externalsecrets/finalizers]
    verbs: [update]
  - apiGroups: [external-secrets.io]
    resources: [secretstores]
    verbs: [get, list, watch, patch]
  - apiGroups: [external-secrets.io]
    resources: [secretstores/status]
    verbs: [patch]
  - apiGroups: [external-secrets.io]
    resources: [pushsecrets]
    verbs: [get, list, watch, patch]
  - apiGroups: [external-secrets.io]
    resources: [pushsecrets/status]
    verbs: [patch]
  - apiGroups: [external-secrets.io]
    resources: [pushsecrets/finalizers]
    verbs: [update]
  - apiGroups: [generators.external-secrets.io]
    resources: [acraccesstokens, beyondtrustworkloadcredentialsdynamicsecrets, cloudsmithaccesstokens, ecrauthorizationtokens, fakes, gcraccesstokens, githubaccesstokens, gitlabdeploytokens, grafanas, mfas, passwords, quayaccesstokens, sshkeys, stssessiontokens, uuids, vaultdynamicsecrets, webhooks]
    verbs: [get, list, watch]
  # Only External Secrets Operator makes these; keyferry clears them away.
  - apiGroups: [generators.external-secrets.io]
    resources: [generatorstates]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [""]
    resources: [configmaps, serviceaccounts]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    verbs: [create]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [get, list, patch]
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [get, list, patch]
  # Patch frees a terminating namespace of the finalizers that External Secrets Operator left on it.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch, patch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      - clusterexternalsecrets.external-secrets.io
      - clusterpushsecrets.external-secrets.io
      - clustersecretstores.external-secrets.io
      - externalsecrets.external-secrets.io
      - pushsecrets.external-secrets.io
      - secretstores.external-secrets.io
    verbs: [get]
  - apiGroups: [external-secrets.io]
    resources: [clustersecretstores]
    verbs: [get, list, watch, patch]
  - apiGroups: [external-secrets.io]
    resources: [clustersecretstores/status]
    verbs: [patch]
  - apiGroups: [generators.external-secrets.io]
    resources: [clustergenerators]
    verbs: [get, list, watch]
  - apiGroups: [external-secrets.io]
    resources: [clusterexternalsecrets]
    verbs: [get, list, watch, patch]
  - apiGroups: [external-secrets.io]
    resources: [clusterexternalsecrets/status]
    verbs: [patch]
  - apiGroups: [external-secrets.io]
    resources: [clusterexternalsecrets/finalizers]
    verbs: [update]
  - apiGroups: [external-secrets.io]
    resources: [externalsecrets]
    verbs: [list, watch, create, update, delete]
  - apiGroups: [external-secrets.io]
    resources: [clusterpushsecrets]
    verbs: [get, list, watch, patch]
  - apiGroups: [external-secrets.io]
    resources: [clusterpushsecrets/status]
    verbs: [patch]
  - apiGroups: [external-secrets.io]
    resources: [clusterpushsecrets/finalizers]
    verbs: [update]
  - apiGroups: [external-secrets.io]
    resources: [pushsecrets]
    verbs: [list, watch, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "keyferry-controller"
  labels:
    app.kubernetes.io/instance: keyferry
    app.kubernetes.io/name: keyferry
    app.kubernetes.io/version: v0.1.0
    keyferry.io/operator: keyferry
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "keyferry-controller"
subjects:
  - kind: ServiceAccount
    name: "keyferry"
    namespace: "keyferry"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "keyferry-leaderelection"
  namespace: "keyferry"
  labels:
    app.kubernetes.io/instance: keyferry
    app.kubernetes.io/name: keyferry
    app.kubernetes.io/version: v0.1.0
    keyferry.io/operator: keyferry
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "keyferry-leaderelection"
  namespace: "keyferry"
  labels:
    app.kubernetes.io/instance: keyferry
    app.kubernetes.io/name: keyferry
    app.kubernetes.io/version: v0.1.0
    keyferry.io/operator: keyferry
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: "keyferry-leaderelection"
subjects:
  - kind: ServiceAccount
    name: "keyferry"
    namespace: "keyferry"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "keyferry"
  namespace: "keyferry"
  labels:
    app.kubernetes.io/instance: keyferry
    app.kubernetes.io/name: keyferry
    app.kubernetes.io/version: v0.1.0
    keyferry.io/operator: keyferry
spec:
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app.kubernetes.io/instance: keyferry
      app.kubernetes.io/name: keyferry
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: keyferry
        app.kubernetes.io/name: keyferry
        app.kubernetes.io/version: v0.1.0
        keyferry.io/operator: keyferry
    spec:
      serviceAccountName: "keyferry"
      automountServiceAccountToken: true
      containers:
        - name: "keyferry"
          image: "registry.example.com/keyferry:v0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - run
            - "--enable-leader-election=true"
            - "--loglevel=info"
            - "--metrics-addr=:8080"
            - "--zap-time-encoding=epoch"
          ports:
            - {name: metrics, containerPort: 8080, protocol: TCP}
            - {name: live, containerPort: 8082, protocol: TCP}
          readinessProbe:
            httpGet: {path: /readyz, port: live}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: live}
            timeoutSeconds: 5
            failureThreshold: 6
          env:
          - name: KEYFERRY_POD_UID
            valueFrom:
              fieldRef:
                apiVersion: v1
                fieldPath: metadata.uid
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            runAsUser: 1000
            seccompProfile:
              type: RuntimeDefault
