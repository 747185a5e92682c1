# The defaults that `diff` treats as equal to an absent value. A catalog's own defaults.yaml adds to
# these. The defaults of flags are in each release's programs.txt.
format: 1

# By the type's name in schema.txt. A field belongs here only if every release decodes the same
# object with and without it. `{}` stands for a map that holds nothing but defaults.
# `replicas` is left out on purpose: writing it takes the count away from an autoscaler.
fields:
  PodSpec:
    dnsPolicy: ClusterFirst
    hostIPC: false
    hostNetwork: false
    hostPID: false
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
  Container:
    resources: {}
    stdin: false
    stdinOnce: false
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    tty: false
  ContainerPort: {protocol: TCP}
  Probe: {failureThreshold: 3, initialDelaySeconds: 0, periodSeconds: 10, successThreshold: 1, timeoutSeconds: 1}
  HTTPGetAction: {path: /, scheme: HTTP}
  ObjectFieldSelector: {apiVersion: v1}
  VolumeMount: {readOnly: false}
  HostPathVolumeSource: {type: ""}
  # 420 is the mode 0644.
  ConfigMapVolumeSource: {defaultMode: 420}
  DownwardAPIVolumeSource: {defaultMode: 420}
  ProjectedVolumeSource: {defaultMode: 420}
  SecretVolumeSource: {defaultMode: 420}
  ServiceAccountTokenProjection: {expirationSeconds: 3600}

  DeploymentSpec: {minReadySeconds: 0, paused: false, progressDeadlineSeconds: 600, revisionHistoryLimit: 10, strategy: {}}
  DeploymentStrategy: {rollingUpdate: {}, type: RollingUpdate}
  RollingUpdateDeployment: {maxSurge: 25%, maxUnavailable: 25%}
  DaemonSetSpec: {minReadySeconds: 0, revisionHistoryLimit: 10, updateStrategy: {}}
  DaemonSetUpdateStrategy: {rollingUpdate: {}, type: RollingUpdate}
  RollingUpdateDaemonSet: {maxSurge: 0, maxUnavailable: 1}
  StatefulSetSpec: {minReadySeconds: 0, podManagementPolicy: OrderedReady, revisionHistoryLimit: 10}
  CronJobSpec: {concurrencyPolicy: Allow, failedJobsHistoryLimit: 1, successfulJobsHistoryLimit: 3, suspend: false}

  ServiceSpec: {internalTrafficPolicy: Cluster, publishNotReadyAddresses: false, sessionAffinity: None, type: ClusterIP}
  ServicePort: {protocol: TCP}
  NetworkPolicyPort: {protocol: TCP}
  Secret: {type: Opaque}
  PersistentVolumeClaimSpec: {volumeMode: Filesystem}
  StorageClass: {reclaimPolicy: Delete, volumeBindingMode: Immediate}
  PriorityClass: {globalDefault: false, preemptionPolicy: PreemptLowerPriority}
  RoleRef: {apiGroup: rbac.authorization.k8s.io}

  CustomResourceDefinitionSpec: {conversion: {}, preserveUnknownFields: false}
  CustomResourceConversion: {strategy: None}
  MutatingWebhook:
    failurePolicy: Fail
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    reinvocationPolicy: Never
    timeoutSeconds: 10
  ValidatingWebhook: {failurePolicy: Fail, matchPolicy: Equivalent, namespaceSelector: {}, objectSelector: {}, timeoutSeconds: 10}
  RuleWithOperations: {scope: "*"}
  admissionregistration.v1.ServiceReference: {port: 443}

  kubelet.KubeletConfiguration:
    address: 0.0.0.0
    cgroupsPerQOS: true
    containerLogMaxFiles: 5
    containerLogMaxSize: 10Mi
    enableDebuggingHandlers: true
    enableServer: true
    failSwapOn: true
    hairpinMode: promiscuous-bridge
    healthzBindAddress: 127.0.0.1
    healthzPort: 10248
    imageGCHighThresholdPercent: 85
    imageGCLowThresholdPercent: 80
    maxPods: 110
    oomScoreAdj: -999
    podPidsLimit: -1
    port: 10250
    protectKernelDefaults: false
    readOnlyPort: 0
    rotateCertificates: false
    seccompDefault: false
    serverTLSBootstrap: false

# Flags whose presence changes what a program does, even when they have their default value.
always_compared:
  - advertise-client-urls
  - anonymous-auth
  - data-dir
  - initial-advertise-peer-urls
  - initial-cluster
  - listen-client-urls
  - listen-peer-urls
