apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    external-secrets.io/component: controller
  name: externalsecrets.external-secrets.io
spec:
  conversion:
    strategy: None
  group: external-secrets.io
  names:
    categories:
    - external-secrets
    - externalsecrets
    kind: ExternalSecret
    listKind: ExternalSecretList
    plural: externalsecrets
    shortNames:
    - es
    singular: externalsecret
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.secretStoreRef.kind
      name: StoreType
      type: string
    - jsonPath: .spec.secretStoreRef.name
      name: Store
      type: string
    - jsonPath: .spec.refreshInterval
      name: Refresh Interval
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Status
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.refreshTime
      name: Last Sync
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: ExternalSecret keeps a Secret filled from stores and generators.
        properties:
          apiVersion:
            description: APIVersion defines the versioned schema of this representation
              of an object.
            type: string
          kind:
            description: Kind is a string value representing the REST resource this
              object represents.
            type: string
          metadata:
            type: object
          spec:
            description: ExternalSecretSpec says what to read, when, and where to
              put it.
            properties:
              data:
                description: Data reads one value for each entry. It wins over dataFrom.
                items:
                  description: ExternalSecretData reads one value.
                  properties:
                    optional:
                      description: Optional leaves the entry out, and lists it in
                        the status, if its remote key or property is missing.
                      type: boolean
                    remoteRef:
                      description: RemoteRef says what to read.
                      properties:
                        conversionStrategy:
                          description: ConversionStrategy says how to replace characters
                            that a key may not have. Unset means Default.
                          enum:
                          - Default
                          - Unicode
                          type: string
                        decodingStrategy:
                          description: DecodingStrategy says how to decode values.
                            Unset means None.
                          enum:
                          - Auto
                          - Base64
                          - Base64URL
                          - None
                          type: string
                        key:
                          description: Key is the secret's name in the store.
                          type: string
                        metadataPolicy:
                          description: MetadataPolicy is Fetch to read tags or labels
                            in place of the value. Unset means None.
                          enum:
                          - None
                          - Fetch
                          type: string
                        nullBytePolicy:
                          description: NullBytePolicy is Fail to refuse values with
                            a zero byte. Unset means Ignore.
                          enum:
                          - Ignore
                          - Fail
                          type: string
                        property:
                          description: Property selects a member of a structured secret.
                          type: string
                        version:
                          description: Version selects a version. Unset means the
                            latest.
                          type: string
                      required:
                      - key
                      type: object
                    secretKey:
                      description: SecretKey is the key that the value gets.
                      maxLength: 253
                      minLength: 1
                      pattern: ^[-._a-zA-Z0-9]+$
                      type: string
                    sourceRef:
                      description: SourceRef names a store for this entry alone. Generators
                        work only in dataFrom.
                      maxProperties: 1
                      minProperties: 1
                      properties:
                        generatorRef:
                          description: GeneratorRef names a generator.
                          properties:
                            apiVersion:
                              default: generators.external-secrets.io/v1alpha1
                              description: APIVersion is the generator's API version.
                              type: string
                            kind:
                              description: Kind is the generator's kind.
                              enum:
                              - ACRAccessToken
                              - BeyondtrustWorkloadCredentialsDynamicSecret
                              - ClusterGenerator
                              - CloudsmithAccessToken
                              - ECRAuthorizationToken
                              - Fake
                              - GCRAccessToken
                              - GithubAccessToken
                              - GitlabDeployToken
                              - QuayAccessToken
                              - Password
                              - SSHKey
                              - STSSessionToken
                              - UUID
                              - VaultDynamicSecret
                              - Webhook
                              - Grafana
                              - MFA
                              type: string
                            name:
                              description: Name is the generator's name.
                              maxLength: 253
                              minLength: 1
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                          required:
                          - kind
                          - name
                          type: object
                        storeRef:
                          description: StoreRef names a store.
                          properties:
                            kind:
                              description: Kind is the store's kind. Unset means SecretStore.
                              enum:
                              - SecretStore
                              - ClusterSecretStore
                              type: string
                            name:
                              description: Name is the store's name.
                              maxLength: 253
                              minLength: 1
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                          type: object
                      type: object
                  required:
                  - remoteRef
                  - secretKey
                  type: object
                type: array
              dataFrom:
                description: DataFrom reads many values for each entry. A later entry
                  wins.
                items:
                  description: ExternalSecretDataFrom reads many values, by one of
                    extract, find or a generator.
                  properties:
                    conversionStrategy:
                      description: ConversionStrategy is the v1alpha1 form of extract.conversionStrategy.
                      enum:
                      - Default
                      - Unicode
                      type: string
                    extract:
                      description: Extract makes a key of each member of one remote
                        secret.
                      properties:
                        conversionStrategy:
                          description: ConversionStrategy says how to replace characters
                            that a key may not have. Unset means Default.
                          enum:
                          - Default
                          - Unicode
                          type: string
                        decodingStrategy:
                          description: DecodingStrategy says how to decode values.
                            Unset means None.
                          enum:
                          - Auto
                          - Base64
                          - Base64URL
                          - None
                          type: string
                        key:
                          description: Key is the secret's name in the store.
                          type: string
                        metadataPolicy:
                          description: MetadataPolicy is Fetch to read tags or labels
                            in place of the value. Unset means None.
                          enum:
                          - None
                          - Fetch
                          type: string
                        nullBytePolicy:
                          description: NullBytePolicy is Fail to refuse values with
                            a zero byte. Unset means Ignore.
                          enum:
                          - Ignore
                          - Fail
                          type: string
                        property:
                          description: Property selects a member of a structured secret.
                          type: string
                        version:
                          description: Version selects a version. Unset means the
                            latest.
                          type: string
                      required:
                      - key
                      type: object
                    find:
                      description: Find makes a key of each remote secret that matches.
                      properties:
                        conversionStrategy:
                          description: ConversionStrategy says how to replace characters
                            that a key may not have. Unset means Default.
                          enum:
                          - Default
                          - Unicode
                          type: string
                        decodingStrategy:
                          description: DecodingStrategy says how to decode values.
                            Unset means None.
                          enum:
                          - Auto
                          - Base64
                          - Base64URL
                          - None
                          type: string
                        name:
                          description: Name selects by name.
                          properties:
                            regexp:
                              description: Regexp is an unanchored RE2 expression.
                              type: string
                          type: object
                        nullBytePolicy:
                          description: NullBytePolicy is Fail to refuse values with
                            a zero byte. Unset means Ignore.
                          enum:
                          - Ignore
                          - Fail
                          type: string
                        path:
                          description: Path limits the search to a folder or prefix.
                          type: string
                        tags:
                          additionalProperties:
                            type: string
                          description: Tags selects by tags or labels, all of which
                            must match.
                          type: object
                      type: object
                    key:
                      description: Key is the v1alpha1 form of extract.key.
                      type: string
                    optional:
                      description: Optional leaves the entry out, and lists it in
                        the status, if its remote key or property is missing.
                      type: boolean
                    property:
                      description: Property is the v1alpha1 form of extract.property.
                      type: string
                    regenerate:
                      description: Regenerate says when a generator makes new values.
                        Unset means OnRefresh.
                      enum:
                      - OnRefresh
                      - Never
                      type: string
                    rewrite:
                      description: Rewrite changes the keys, step by step.
                      items:
                        description: Rewrite is one step that changes keys. Set one
                          of its fields.
                        properties:
                          merge:
                            description: Merge merges values that are JSON objects.
                            properties:
                              conflictPolicy:
                                default: Error
                                description: ConflictPolicy says whether a member
                                  may repeat.
                                enum:
                                - Ignore
                                - Error
                                type: string
                              into:
                                default: ""
                                description: Into is the key that gets the result
                                  under strategy JSON.
                                type: string
                              priority:
                                description: Priority lists keys to merge last, in
                                  order. The last one wins.
                                items:
                                  type: string
                                type: array
                              priorityPolicy:
                                default: Strict
                                description: PriorityPolicy says whether a key in
                                  priority may be absent.
                                enum:
                                - IgnoreNotFound
                                - Strict
                                type: string
                              strategy:
                                default: Extract
                                description: Strategy is Extract for a key per member,
                                  or JSON for one key.
                                enum:
                                - Extract
                                - JSON
                                type: string
                            type: object
                          regexp:
                            description: Regexp replaces matches in each key.
                            properties:
                              source:
                                description: Source is an RE2 expression.
                                type: string
                              target:
                                description: Target replaces each match, and may name
                                  groups as $1 or ${name}.
                                type: string
                            required:
                            - source
                            - target
                            type: object
                          transform:
                            description: Transform renders each key through a template.
                            properties:
                              template:
                                description: Template is a Go template in which .value
                                  is the key.
                                type: string
                            required:
                            - template
                            type: object
                        type: object
                      type: array
                    sourceRef:
                      description: SourceRef names a generator, or a store for this
                        entry alone.
                      maxProperties: 1
                      minProperties: 1
                      properties:
                        generatorRef:
                          description: GeneratorRef names a generator.
                          properties:
                            apiVersion:
                              default: generators.external-secrets.io/v1alpha1
                              description: APIVersion is the generator's API version.
                              type: string
                            kind:
                              description: Kind is the generator's kind.
                              enum:
                              - ACRAccessToken
                              - BeyondtrustWorkloadCredentialsDynamicSecret
                              - ClusterGenerator
                              - CloudsmithAccessToken
                              - ECRAuthorizationToken
                              - Fake
                              - GCRAccessToken
                              - GithubAccessToken
                              - GitlabDeployToken
                              - QuayAccessToken
                              - Password
                              - SSHKey
                              - STSSessionToken
                              - UUID
                              - VaultDynamicSecret
                              - Webhook
                              - Grafana
                              - MFA
                              type: string
                            name:
                              description: Name is the generator's name.
                              maxLength: 253
                              minLength: 1
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                          required:
                          - kind
                          - name
                          type: object
                        storeRef:
                          description: StoreRef names a store.
                          properties:
                            kind:
                              description: Kind is the store's kind. Unset means SecretStore.
                              enum:
                              - SecretStore
                              - ClusterSecretStore
                              type: string
                            name:
                              description: Name is the store's name.
                              maxLength: 253
                              minLength: 1
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                          type: object
                      type: object
                    version:
                      description: Version is the v1alpha1 form of extract.version.
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: set only one of extract, find and sourceRef.generatorRef
                    rule: '!(has(self.extract) && has(self.find))'
                  - message: set only one of extract, find and sourceRef.generatorRef
                    rule: '!(has(self.sourceRef) && has(self.sourceRef.generatorRef)
                      && (has(self.extract) || has(self.find)))'
                  - message: set one of extract, find and sourceRef
                    rule: has(self.extract) || has(self.find) || has(self.sourceRef)
                      || has(self.key)
                type: array
              expandKeys:
                description: ExpandKeys replaces $(namespace) and $(name), which are
                  this object's, in remote keys and find paths.
                type: boolean
              refreshInterval:
                default: 1h0m0s
                description: RefreshInterval is the time between periodic syncs, such
                  as 15m. With 0 there is one sync only.
                pattern: ^[-+]?(0|(\d{6}(\.\d*)?h|((\d{1,5}(\.\d*)?|\.\d+)h|(\d{1,7}(\.\d*)?|\.\d+)m|(\d{1,9}(\.\d*)?|\.\d+)s|(\d{1,12}(\.\d*)?|\.\d+)[mnuµμ]s))((\d{1,5}(\.\d*)?|\.\d+)h|(\d{1,7}(\.\d*)?|\.\d+)m|(\d{1,9}(\.\d*)?|\.\d+)s|(\d{1,12}(\.\d*)?|\.\d+)[mnuµμ]s){0,5})$
                type: string
              refreshPolicy:
                description: RefreshPolicy says what causes a sync. Unset means Periodic.
                enum:
                - CreatedOnce
                - Periodic
                - OnChange
                type: string
              secretStoreRef:
                description: SecretStoreRef is the store of every entry that names
                  none of its own.
                properties:
                  kind:
                    description: Kind is the store's kind. Unset means SecretStore.
                    enum:
                    - SecretStore
                    - ClusterSecretStore
                    type: string
                  name:
                    description: Name is the store's name.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                type: object
              suspend:
                description: Suspend stops all syncing, repairs and retries included,
                  until it is unset. Deletion still cleans up.
                type: boolean
              syncWindows:
                description: SyncWindows limits when periodic syncs happen.
                properties:
                  kind:
                    description: Kind is allow to sync only inside a window, or deny
                      to sync only outside all of them.
                    enum:
                    - allow
                    - deny
                    type: string
                  windows:
                    description: Windows are the periods.
                    items:
                      description: SyncWindow is a recurring period.
                      properties:
                        duration:
                          description: Duration is how long the window stays open.
                          pattern: ^[-+]?(0|(\d{6}(\.\d*)?h|((\d{1,5}(\.\d*)?|\.\d+)h|(\d{1,7}(\.\d*)?|\.\d+)m|(\d{1,9}(\.\d*)?|\.\d+)s|(\d{1,12}(\.\d*)?|\.\d+)[mnuµμ]s))((\d{1,5}(\.\d*)?|\.\d+)h|(\d{1,7}(\.\d*)?|\.\d+)m|(\d{1,9}(\.\d*)?|\.\d+)s|(\d{1,12}(\.\d*)?|\.\d+)[mnuµμ]s){0,5})$
                          type: string
                        schedule:
                          description: Schedule is when the window opens, as a cron
                            expression in UTC.
                          minLength: 1
                          pattern: ^(@(annually|yearly|monthly|weekly|daily|midnight|hourly)|@every
                            [^\s]+.*|[^\s]+( [^\s]+){4})$
                          type: string
                      required:
                      - duration
                      - schedule
                      type: object
                    type: array
                required:
                - kind
                - windows
                type: object
              target:
                default:
                  creationPolicy: Owner
                  deletionPolicy: Retain
                description: Target is the object to write.
                properties:
                  creationPolicy:
                    default: Owner
                    description: CreationPolicy says whether the target is created,
                      and who owns it.
                    enum:
                    - Owner
                    - Orphan
                    - Merge
                    - None
                    - CreateOrMerge
                    type: string
                  deletionPolicy:
                    default: Retain
                    description: DeletionPolicy says what happens when remote secrets
                      are missing.
                    enum:
                    - Delete
                    - Merge
                    - Retain
                    type: string
                  immutable:
                    description: Immutable makes the Secret immutable, so its data
                      is written once.
                    type: boolean
                  manifest:
                    description: Manifest makes the target an object of another kind
                      than Secret.
                    properties:
                      apiVersion:
                        description: APIVersion is the target's API version.
                        minLength: 1
                        type: string
                      kind:
                        description: Kind is the target's kind.
                        minLength: 1
                        type: string
                    required:
                    - apiVersion
                    - kind
                    type: object
                  name:
                    description: Name is the target's name. Unset, it is the ExternalSecret's.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  restartConsumers:
                    description: RestartConsumers also restarts every workload of
                      the namespace that uses a key that has changed.
                    type: boolean
                  rolloutPolicy:
                    description: RolloutPolicy slows the restarts down.
                    properties:
                      maxConcurrent:
                        description: MaxConcurrent is how many workloads may roll
                          at once. The children of a ClusterExternalSecret share it.
                        format: int32
                        minimum: 1
                        type: integer
                      minInterval:
                        description: MinInterval is the least time between two restarts
                          of a workload. Unset, a value that flaps backs off.
                        pattern: ^[-+]?(0|(\d{6}(\.\d*)?h|((\d{1,5}(\.\d*)?|\.\d+)h|(\d{1,7}(\.\d*)?|\.\d+)m|(\d{1,9}(\.\d*)?|\.\d+)s|(\d{1,12}(\.\d*)?|\.\d+)[mnuµμ]s))((\d{1,5}(\.\d*)?|\.\d+)h|(\d{1,7}(\.\d*)?|\.\d+)m|(\d{1,9}(\.\d*)?|\.\d+)s|(\d{1,12}(\.\d*)?|\.\d+)[mnuµμ]s){0,5})$
                        type: string
                      progressDeadline:
                        description: ProgressDeadline is how long a workload other
                          than a Deployment may roll before it has failed. Unset means
                          10m.
                        pattern: ^[-+]?(0|(\d{6}(\.\d*)?h|((\d{1,5}(\.\d*)?|\.\d+)h|(\d{1,7}(\.\d*)?|\.\d+)m|(\d{1,9}(\.\d*)?|\.\d+)s|(\d{1,12}(\.\d*)?|\.\d+)[mnuµμ]s))((\d{1,5}(\.\d*)?|\.\d+)h|(\d{1,7}(\.\d*)?|\.\d+)m|(\d{1,9}(\.\d*)?|\.\d+)s|(\d{1,12}(\.\d*)?|\.\d+)[mnuµμ]s){0,5})$
                        type: string
                    type: object
                  rolloutRestart:
                    description: RolloutRestart lists the workloads that are restarted
                      when the Secret's data changes.
                    items:
                      description: RolloutTarget names workloads in the ExternalSecret's
                        namespace. Set one of name and selector.
                      maxProperties: 2
                      minProperties: 2
                      properties:
                        kind:
                          description: Kind is the kind of the workloads.
                          enum:
                          - Deployment
                          - StatefulSet
                          - DaemonSet
                          - Rollout
                          type: string
                        name:
                          description: Name names one workload.
                          maxLength: 253
                          minLength: 1
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        selector:
                          description: Selector matches workloads by their own labels.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements.
                              items:
                                description: A label selector requirement is a selector
                                  that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: operator represents a key's relationship
                                      to a set of values. Valid operators are In,
                                      NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: values is an array of string values.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: matchLabels is a map of {key,value} pairs.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                      required:
                      - kind
                      type: object
                    type: array
                  template:
                    description: Template shapes the target.
                    properties:
                      data:
                        additionalProperties:
                          type: string
                        description: Data holds a Go template for each key.
                        type: object
                      engineVersion:
                        default: v2
                        description: EngineVersion selects the template functions.
                        enum:
                        - v1
                        - v2
                        type: string
                      mergePolicy:
                        default: Replace
                        description: MergePolicy is Merge to keep the values that
                          were read beside the output.
                        enum:
                        - Replace
                        - Merge
                        type: string
                      metadata:
                        description: Metadata is put on the Secret.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: Annotations holds a Go template for each
                              annotation.
                            type: object
                          finalizers:
                            description: Finalizers are added to the target.
                            items:
                              type: string
                            type: array
                          labels:
                            additionalProperties:
                              type: string
                            description: Labels holds a Go template for each label.
                            type: object
                        type: object
                      templateFrom:
                        description: TemplateFrom takes templates from elsewhere.
                        items:
                          description: TemplateFrom is a source of templates.
                          properties:
                            configMap:
                              description: ConfigMap takes templates from a ConfigMap.
                              properties:
                                items:
                                  description: Items are the keys that hold templates.
                                  items:
                                    description: TemplateRefItem names one template.
                                    properties:
                                      key:
                                        description: Key is the key that holds the
                                          template.
                                        maxLength: 253
                                        minLength: 1
                                        pattern: ^[-._a-zA-Z0-9]+$
                                        type: string
                                      templateAs:
                                        default: Values
                                        description: TemplateAs is Values to render
                                          one value, or KeysAndValues to render a
                                          YAML map.
                                        enum:
                                        - Values
                                        - KeysAndValues
                                        type: string
                                    required:
                                    - key
                                    type: object
                                  type: array
                                name:
                                  description: Name is the object's name.
                                  maxLength: 253
                                  minLength: 1
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                  type: string
                              required:
                              - items
                              - name
                              type: object
                            literal:
                              description: Literal is a template that renders a YAML
                                map of keys and values.
                              type: string
                            secret:
                              description: Secret takes templates from a Secret.
                              properties:
                                items:
                                  description: Items are the keys that hold templates.
                                  items:
                                    description: TemplateRefItem names one template.
                                    properties:
                                      key:
                                        description: Key is the key that holds the
                                          template.
                                        maxLength: 253
                                        minLength: 1
                                        pattern: ^[-._a-zA-Z0-9]+$
                                        type: string
                                      templateAs:
                                        default: Values
                                        description: TemplateAs is Values to render
                                          one value, or KeysAndValues to render a
                                          YAML map.
                                        enum:
                                        - Values
                                        - KeysAndValues
                                        type: string
                                    required:
                                    - key
                                    type: object
                                  type: array
                                name:
                                  description: Name is the object's name.
                                  maxLength: 253
                                  minLength: 1
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                  type: string
                              required:
                              - items
                              - name
                              type: object
                            target:
                              default: Data
                              description: 'Target is where the output goes: Data,
                                Annotations, Labels or, in a manifest, a path.'
                              type: string
                            valuesDecodingStrategy:
                              description: ValuesDecodingStrategy says how to decode
                                the rendered values. Unset means None.
                              enum:
                              - Auto
                              - Base64
                              - Base64URL
                              - None
                              type: string
                          type: object
                        type: array
                      type:
                        description: Type is the Secret's type.
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: type bootstrap.kubernetes.io/token is not allowed,
                        as it grants access to the cluster
                      rule: '!has(self.type) || self.type != ''bootstrap.kubernetes.io/token'''
                    - message: annotation kubernetes.io/service-account.name is not
                        allowed with type kubernetes.io/service-account-token, as
                        it grants that account's token
                      rule: '!(has(self.type) && self.type == ''kubernetes.io/service-account-token''
                        && has(self.metadata) && has(self.metadata.annotations) &&
                        ''kubernetes.io/service-account.name'' in self.metadata.annotations)'
                  validations:
                    description: Validations must all hold for new data, or else the
                      target keeps what it has.
                    items:
                      description: Validation is a rule that data must meet before
                        it is written.
                      properties:
                        message:
                          description: Message is shown when the rule does not hold.
                          maxLength: 512
                          type: string
                        rule:
                          description: Rule is a CEL expression over data and oldData,
                            which are maps of text, such as size(data.password) >=
                            16.
                          maxLength: 4096
                          minLength: 1
                          type: string
                      required:
                      - rule
                      type: object
                    maxItems: 32
                    type: array
                type: object
                x-kubernetes-validations:
                - message: deletionPolicy Delete cannot be used with creationPolicy
                    Merge, CreateOrMerge or None, which do not own the target
                  rule: self.deletionPolicy != 'Delete' || self.creationPolicy in
                    ['Owner', 'Orphan']
                - message: deletionPolicy Merge cannot be used with creationPolicy
                    None, which writes no target
                  rule: self.deletionPolicy != 'Merge' || self.creationPolicy != 'None'
            type: object
            x-kubernetes-validations:
            - message: there is nothing to read, so set data or dataFrom
              rule: (has(self.data) && size(self.data) > 0) || (has(self.dataFrom)
                && size(self.dataFrom) > 0)
          status:
            default:
              conditions:
              - message: no operator has reported on it yet
                reason: Pending
                status: Unknown
                type: Ready
            description: ExternalSecretStatus is the outcome of the last sync.
            properties:
              attemptedResourceVersion:
                description: AttemptedResourceVersion is what SyncedResourceVersion
                  would be had the last sync not failed. A good sync clears it.
                type: string
              binding:
                description: Binding names the target Secret, for servicebinding.io.
                properties:
                  name:
                    default: ""
                    description: Name of the referent.
                    type: string
                type: object
                x-kubernetes-map-type: atomic
              certificate:
                description: Certificate is the certificate in the target that expires
                  first.
                properties:
                  key:
                    description: Key is the target's key that holds it.
                    type: string
                  notAfter:
                    description: NotAfter is the end of its validity.
                    format: date-time
                    type: string
                type: object
              conditions:
                description: Conditions holds the Ready condition.
                items:
                  description: Condition is one aspect of an object's state.
                  properties:
                    failure:
                      description: Failure is the message as data.
                      properties:
                        cause:
                          description: Cause is what went wrong.
                          type: string
                        field:
                          description: Field is the field at fault.
                          type: string
                        kind:
                          description: Kind is its sort, such as not_found or denied.
                          type: string
                        object:
                          description: Object is the object at fault.
                          properties:
                            kind:
                              description: Kind is its kind.
                              type: string
                            name:
                              description: Name is its name.
                              type: string
                            namespace:
                              description: Namespace is its namespace.
                              type: string
                          type: object
                        remedy:
                          description: Remedy is what to do about it.
                          type: string
                        remoteKey:
                          description: RemoteKey is the remote key at fault.
                          type: string
                      type: object
                    lastTransitionTime:
                      description: LastTransitionTime is when the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Message is the cause in full, with the remedy where
                        there is one.
                      type: string
                    reason:
                      description: Reason is the cause in one word.
                      type: string
                    status:
                      description: Status is True, False or Unknown.
                      type: string
                    type:
                      description: Type names the aspect, such as Ready.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
              expiresAt:
                description: ExpiresAt is when the first of the generated values stops
                  working, unless it is renewed or replaced.
                format: date-time
                type: string
              expiryUnknown:
                description: ExpiryUnknown says that a credential inherited from another
                  operator has no known expiry.
                type: boolean
              generatedState:
                description: GeneratedState names the Secret in which the generated
                  values are kept.
                type: string
              held:
                description: Held is set while a rollback keeps the target at earlier
                  remote versions.
                properties:
                  since:
                    description: Since is when the target was put back.
                    format: date-time
                    type: string
                  sources:
                    description: Sources are the remote versions at which it is held.
                    items:
                      description: RemoteSource is a remote secret that was read.
                      properties:
                        key:
                          description: Key is the remote key.
                          type: string
                        store:
                          description: Store is the store's kind and name.
                          type: string
                        version:
                          description: Version is the version that was read, if the
                            service has versions.
                          type: string
                      type: object
                    type: array
                type: object
              history:
                description: History holds the last five changes of the data, the
                  newest first.
                items:
                  description: DataChange is one change of a target's data. It holds
                    nothing that is derived from a value.
                  properties:
                    cause:
                      description: Cause is why, such as timer, notification, edit
                        or repair.
                      type: string
                    keys:
                      description: Keys are the keys that were added, changed or removed.
                      items:
                        type: string
                      type: array
                    omittedKeys:
                      description: OmittedKeys is how many keys did not fit in the
                        list.
                      format: int32
                      type: integer
                    omittedSources:
                      description: OmittedSources is how many sources did not fit
                        in the list.
                      format: int32
                      type: integer
                    sources:
                      description: Sources are the remote secrets that the change
                        came from.
                      items:
                        description: SourceChange is a remote secret as a change read
                          it.
                        properties:
                          key:
                            description: Key is the remote key.
                            type: string
                          previousVersion:
                            description: PreviousVersion is the version that the target
                              held before.
                            type: string
                          store:
                            description: Store is the store's kind and name.
                            type: string
                          version:
                            description: Version is the version that was read, if
                              the service has versions.
                            type: string
                        type: object
                      type: array
                    time:
                      description: Time is when the target was written.
                      format: date-time
                      type: string
                  type: object
                type: array
              missingOptional:
                description: MissingOptional names the optional entries that were
                  left out, up to 32 of them.
                items:
                  type: string
                type: array
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              omittedSources:
                description: OmittedSources is how many sources did not fit in the
                  list.
                format: int32
                type: integer
              refreshTime:
                description: RefreshTime is when the last good sync began.
                format: date-time
                nullable: true
                type: string
              rollout:
                description: Rollout says how far the workloads have followed the
                  Secret.
                properties:
                  change:
                    description: Change is the stamp of the latest change of the data.
                    type: string
                  changedKeys:
                    description: ChangedKeys are the keys whose consumers are yet
                      to be added to pending. "*" stands for all.
                    items:
                      type: string
                    type: array
                  failed:
                    description: Failed are those of them whose rollout has failed,
                      which halts the others.
                    items:
                      description: RolloutTarget names workloads in the ExternalSecret's
                        namespace. Set one of name and selector.
                      maxProperties: 2
                      minProperties: 2
                      properties:
                        kind:
                          description: Kind is the kind of the workloads.
                          enum:
                          - Deployment
                          - StatefulSet
                          - DaemonSet
                          - Rollout
                          type: string
                        name:
                          description: Name names one workload.
                          maxLength: 253
                          minLength: 1
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        selector:
                          description: Selector matches workloads by their own labels.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements.
                              items:
                                description: A label selector requirement is a selector
                                  that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: operator represents a key's relationship
                                      to a set of values. Valid operators are In,
                                      NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: values is an array of string values.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: matchLabels is a map of {key,value} pairs.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                      required:
                      - kind
                      type: object
                    type: array
                  flaps:
                    description: Flaps is how many times in a row the data has changed
                      again soon after a restart.
                    format: int32
                    type: integer
                  message:
                    description: Message says which workloads were not restarted for
                      that change, and why.
                    type: string
                  missing:
                    description: Missing are the workloads that rolloutRestart names
                      and that do not exist.
                    items:
                      description: RolloutTarget names workloads in the ExternalSecret's
                        namespace. Set one of name and selector.
                      maxProperties: 2
                      minProperties: 2
                      properties:
                        kind:
                          description: Kind is the kind of the workloads.
                          enum:
                          - Deployment
                          - StatefulSet
                          - DaemonSet
                          - Rollout
                          type: string
                        name:
                          description: Name names one workload.
                          maxLength: 253
                          minLength: 1
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        selector:
                          description: Selector matches workloads by their own labels.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements.
                              items:
                                description: A label selector requirement is a selector
                                  that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: operator represents a key's relationship
                                      to a set of values. Valid operators are In,
                                      NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: values is an array of string values.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: matchLabels is a map of {key,value} pairs.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                      required:
                      - kind
                      type: object
                    type: array
                  pending:
                    description: Pending are the workloads that are yet to be restarted.
                    items:
                      description: RolloutTarget names workloads in the ExternalSecret's
                        namespace. Set one of name and selector.
                      maxProperties: 2
                      minProperties: 2
                      properties:
                        kind:
                          description: Kind is the kind of the workloads.
                          enum:
                          - Deployment
                          - StatefulSet
                          - DaemonSet
                          - Rollout
                          type: string
                        name:
                          description: Name names one workload.
                          maxLength: 253
                          minLength: 1
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        selector:
                          description: Selector matches workloads by their own labels.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements.
                              items:
                                description: A label selector requirement is a selector
                                  that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: operator represents a key's relationship
                                      to a set of values. Valid operators are In,
                                      NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: values is an array of string values.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: matchLabels is a map of {key,value} pairs.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                      required:
                      - kind
                      type: object
                    type: array
                  restartedAt:
                    description: RestartedAt is when a workload was last restarted.
                    format: date-time
                    type: string
                  rolling:
                    description: Rolling are the workloads that count against maxConcurrent.
                    items:
                      description: RolloutTarget names workloads in the ExternalSecret's
                        namespace. Set one of name and selector.
                      maxProperties: 2
                      minProperties: 2
                      properties:
                        kind:
                          description: Kind is the kind of the workloads.
                          enum:
                          - Deployment
                          - StatefulSet
                          - DaemonSet
                          - Rollout
                          type: string
                        name:
                          description: Name names one workload.
                          maxLength: 253
                          minLength: 1
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        selector:
                          description: Selector matches workloads by their own labels.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements.
                              items:
                                description: A label selector requirement is a selector
                                  that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: operator represents a key's relationship
                                      to a set of values. Valid operators are In,
                                      NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: values is an array of string values.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: matchLabels is a map of {key,value} pairs.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                      required:
                      - kind
                      type: object
                    type: array
                  seenAt:
                    description: SeenAt is when that change was noticed. A workload
                      that was restarted since has the new data.
                    format: date-time
                    type: string
                  waiting:
                    description: Waiting says what holds the pending workloads back.
                    type: string
                  waitingSince:
                    description: WaitingSince is when the first of the changes that
                      they wait for was noticed.
                    format: date-time
                    type: string
                type: object
              sources:
                description: Sources are the remote secrets that the target holds.
                items:
                  description: RemoteSource is a remote secret that was read.
                  properties:
                    key:
                      description: Key is the remote key.
                      type: string
                    store:
                      description: Store is the store's kind and name.
                      type: string
                    version:
                      description: Version is the version that was read, if the service
                        has versions.
                      type: string
                  type: object
                type: array
              syncedInputs:
                description: SyncedInputs is a digest of the versions of the cluster
                  objects that the last good sync read.
                type: string
              syncedResourceVersion:
                description: SyncedResourceVersion is the generation and a digest
                  of the metadata at the last good sync.
                type: string
              syncedSpec:
                description: SyncedSpec is a digest of the spec, without defaults,
                  at the last good sync.
                type: string
              targetFields:
                description: TargetFields are the fields that this object keeps in
                  a target that it does not own, such as data.password.
                items:
                  type: string
                type: array
            type: object
            x-kubernetes-map-type: atomic
        type: object
    served: true
    storage: true
    subresources:
      status: {}
