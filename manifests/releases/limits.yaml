# Validation rules that the API server enforces beyond its schemas. A field is
# written `TYPE.FIELD`, where TYPE is the last part of the type's name in schema.txt. An entry with
# `of` may also have `since` and `until`: the first and last minor release to which it applies.

# How many minor releases a kubelet may be behind the API server.
kubelet_lag:
  - {releases: 3}

# The kinds whose pod templates the API server stores without validating their values.
unvalidated:
  - {of: [StatefulSet], until: "1.33"}

# The required form of an object's name, by kind. Kinds that are not listed use `subdomain`. A later
# entry overrides an earlier entry.
names:
  - {of: [Namespace, Service, StatefulSet], form: label}
  - {of: [Service], form: service-name, until: "1.34"}
  - {of: [CronJob], form: cron-job-name}
  - of: [APIService, CSIDriver, CertificateSigningRequest, ClusterTrustBundle, Event, IPAddress, LeaseCandidate]
    form: segment
  - {of: [ClusterRole, ClusterRoleBinding, PodDisruptionBudget, Role, RoleBinding], form: segment}

# `form` applies to a string, or to each string in a list. `keys` and `values` apply to a map. `min`
# and `max` bound a number, and `max` defaults to the largest int32. `among` lists the allowed
# strings. With `filled`, a field may be omitted but not be empty.
fields:
  - of:
      - ObjectMeta.labels
      - LabelSelector.matchLabels
      - PodSpec.nodeSelector
      - ServiceSpec.selector
      - ReplicationControllerSpec.selector
    keys: qualified
    values: label-value
  - of: [ObjectMeta.annotations]
    keys: any-case-qualified
  - of: [ConfigMap.data, ConfigMap.binaryData, Secret.data, Secret.stringData]
    keys: data-key
  - of: [ResourceRequirements.limits, ResourceRequirements.requests]
    keys: resource
  - of:
      - Container.name
      - Volume.name
      - ServicePort.name
      - EndpointPort.name
      - PodSpec.hostname
      - PodSpec.subdomain
      - RuntimeClass.handler
      - IngressServiceBackend.name
    form: label
  - {of: [StatefulSetSpec.serviceName], form: label, since: "1.34"}
  - of:
      - PodSpec.serviceAccountName
      - PodSpec.priorityClassName
      - PodSpec.nodeName
      - PodSpec.runtimeClassName
      - PersistentVolumeClaimSpec.storageClassName
      - PersistentVolumeSpec.storageClassName
      - ConfigMapKeySelector.name
      - SecretKeySelector.name
      - IngressSpec.ingressClassName
    form: subdomain
  - of:
      - CustomResourceDefinitionNames.plural
      - CustomResourceDefinitionNames.singular
      - CustomResourceDefinitionNames.shortNames
      - CustomResourceDefinitionNames.categories
      - CustomResourceDefinitionVersion.name
    form: service-name
  - of: [ValidatingWebhook.name, MutatingWebhook.name]
    form: webhook-name
  - of:
      - IngressSpec.ingressClassName
      - PersistentVolumeClaimSpec.volumeMode
      - PodSpec.preemptionPolicy
      - PodSpec.runtimeClassName
      - PriorityClass.preemptionPolicy
    filled: true
  - of: [IngressRule.host, IngressTLS.hosts, ServiceSpec.externalName, HostAlias.hostnames]
    form: host
  - of:
      - LabelSelectorRequirement.key
      - NodeSelectorRequirement.key
      - Toleration.key
      - Taint.key
      - PodAffinityTerm.topologyKey
    form: qualified
  - of: [StorageClass.provisioner]
    form: any-case-qualified
  - of: [LabelSelectorRequirement.values, Taint.value]
    form: label-value
  - of: [ContainerPort.name, ServiceBackendPort.name]
    form: port-name
  - of: [ConfigMapKeySelector.key, SecretKeySelector.key]
    form: data-key
  - of: [EnvVar.name]
    form: variable
  - of: [RoleRef.name, CrossVersionObjectReference.kind, CrossVersionObjectReference.name]
    form: segment
  - of:
      - HostAlias.ip
      - EndpointAddress.ip
      - PodDNSConfig.nameservers
      - ServiceSpec.externalIPs
    form: ip
  - of: [ServiceSpec.clusterIP, ServiceSpec.clusterIPs]
    form: cluster-ip
  - of: [IPBlock.cidr, IPBlock.except, ServiceSpec.loadBalancerSourceRanges]
    form: cidr
  - of: [HostPathVolumeSource.path, LocalVolumeSource.path]
    form: no-way-up
  - of: [NFSVolumeSource.path]
    form: absolute
  - of: [VolumeMount.subPath, VolumeMount.subPathExpr, KeyToPath.path, DownwardAPIVolumeFile.path]
    form: relative
  - of: [ObjectFieldSelector.fieldPath]
    form: pod-field
  - of: [ResourceFieldSelector.resource]
    form: container-resource
  - of: [CronJobSpec.schedule]
    form: schedule
  - of: [HTTPGetAction.port, TCPSocketAction.port, NetworkPolicyPort.port]
    min: 1
    max: 65535
    form: port-name
  - of: [ServicePort.targetPort]
    min: 0
    max: 65535
    form: port-name
  - of:
      - ContainerPort.containerPort
      - NetworkPolicyPort.endPort
      - ServicePort.port
      - GRPCAction.port
      - ServiceReference.port
    min: 1
    max: 65535
  - of:
      - ContainerPort.hostPort
      - ServiceBackendPort.number
    min: 0
    max: 65535
  - of:
      - RollingUpdateDeployment.maxSurge
      - RollingUpdateDeployment.maxUnavailable
      - PodDisruptionBudgetSpec.maxUnavailable
      - PodDisruptionBudgetSpec.minAvailable
    min: 0
    form: percent
  - of:
      - Probe.initialDelaySeconds
      - Probe.timeoutSeconds
      - Probe.periodSeconds
      - Probe.successThreshold
      - Probe.failureThreshold
      - DeploymentSpec.replicas
      - DeploymentSpec.minReadySeconds
      - DaemonSetSpec.minReadySeconds
      - ReplicaSetSpec.replicas
      - ReplicaSetSpec.minReadySeconds
      - ReplicationControllerSpec.replicas
      - ReplicationControllerSpec.minReadySeconds
      - StatefulSetSpec.replicas
      - StatefulSetSpec.minReadySeconds
      - DeploymentSpec.revisionHistoryLimit
      - DaemonSetSpec.revisionHistoryLimit
      - RollingUpdateStatefulSetStrategy.partition
      - JobSpec.parallelism
      - JobSpec.completions
      - JobSpec.backoffLimit
      - JobSpec.ttlSecondsAfterFinished
      - CronJobSpec.successfulJobsHistoryLimit
      - CronJobSpec.failedJobsHistoryLimit
      - SecurityContext.runAsUser
      - SecurityContext.runAsGroup
      - PodSecurityContext.runAsUser
      - PodSecurityContext.runAsGroup
      - PodSecurityContext.fsGroup
      - PodSecurityContext.supplementalGroups
      - HorizontalPodAutoscalerSpec.minReplicas
    min: 0
  - of: [JobSpec.activeDeadlineSeconds, CronJobSpec.startingDeadlineSeconds]
    min: 0
    max: 9223372036854775807
  - of:
      - PodSpec.activeDeadlineSeconds
      - DeploymentSpec.progressDeadlineSeconds
      - TopologySpreadConstraint.maxSkew
      - TopologySpreadConstraint.minDomains
      - MetricTarget.averageUtilization
      - HorizontalPodAutoscalerSpec.maxReplicas
    min: 1
  - of: [WeightedPodAffinityTerm.weight, PreferredSchedulingTerm.weight]
    min: 1
    max: 100
  - {of: [APIServiceSpec.groupPriorityMinimum], min: 1, max: 20000}
  - {of: [APIServiceSpec.versionPriority], min: 1, max: 1000}
  - of: [ValidatingWebhook.timeoutSeconds, MutatingWebhook.timeoutSeconds]
    min: 1
    max: 30
  - of: [ServiceAccountTokenProjection.expirationSeconds]
    min: 600
    max: 4294967296
  - of:
      - ConfigMapVolumeSource.defaultMode
      - SecretVolumeSource.defaultMode
      - ProjectedVolumeSource.defaultMode
      - DownwardAPIVolumeSource.defaultMode
      - KeyToPath.mode
      - DownwardAPIVolumeFile.mode
    min: 0
    max: 511
  - of: [LabelSelectorRequirement.operator]
    among: [In, NotIn, Exists, DoesNotExist]
  - of: [Subject.kind]
    among: [ServiceAccount, User, Group]
  - of: [RoleRef.kind]
    among: [Role, ClusterRole]
  - of: [RoleRef.apiGroup]
    among: [rbac.authorization.k8s.io]
  - of: [Container.restartPolicy]
    among: [Always, Never, OnFailure]
  - of: [MetricSpec.type]
    among: [ContainerResource, External, Object, Pods, Resource]
  - of: [MetricTarget.type]
    among: [AverageValue, Utilization, Value]
  - of: [CustomResourceDefinitionSpec.scope]
    among: [Cluster, Namespaced]
  - of: [JSONSchemaProps.type]
    among: [array, boolean, integer, number, object, string]

  # For these fields, the API server's validation differs from `required` in its own schema.
  - of:
      - Container.image
      - PodTemplateSpec.spec
      - JobTemplateSpec.spec
      - ReplicationControllerSpec.template
      - ReplicaSetSpec.template
      - PersistentVolumeClaimSpec.accessModes
      - PersistentVolumeSpec.accessModes
      - SecretVolumeSource.secretName
      - ConfigMapVolumeSource.name
      - ConfigMapKeySelector.name
      - SecretKeySelector.name
      - ConfigMapEnvSource.name
      - SecretEnvSource.name
      - ConfigMapProjection.name
      - SecretProjection.name
      - ExecAction.command
      - IngressServiceBackend.port
      - RuleWithOperations.apiGroups
      - RuleWithOperations.apiVersions
      - RuleWithOperations.operations
      - RuleWithOperations.resources
      - ServiceReference.name
      - ServiceReference.namespace
    required: true
  - of:
      - RoleRef.apiGroup
      - StatefulSetSpec.serviceName
      - HTTPHeader.value
      - Sysctl.value
      - LimitRangeSpec.limits
      - CSINodeSpec.drivers
      - EndpointSlice.endpoints
      - PodFailurePolicy.rules
      - TokenRequest.audience
      - ProjectedVolumeSource.sources
    required: false

# Groups of fields of which exactly one must be set.
alternatives:
  - {of: [Probe], fields: [httpGet, tcpSocket, exec, grpc]}
  - {of: [LifecycleHandler], fields: [exec, httpGet, tcpSocket, sleep]}
  - {of: [EnvVarSource], fields: [fieldRef, resourceFieldRef, configMapKeyRef, secretKeyRef, fileKeyRef]}
  - {of: [EnvFromSource], fields: [configMapRef, secretRef]}
  - {of: [DownwardAPIVolumeFile], fields: [fieldRef, resourceFieldRef]}
  - {of: [IngressBackend], fields: [service, resource]}
  - {of: [ServiceBackendPort], fields: [number, name]}
  - {of: [WebhookClientConfig], fields: [service, url]}
  - {of: [MetricSpec], fields: [containerResource, external, object, pods, resource]}
