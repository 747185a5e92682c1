format: 1
include: [logging]
unless: {--version: [true, raw], --help: set}
kinds: [kubelet.config.k8s.io/v1beta1/KubeletConfiguration]
config: {flag: --config, drop_ins: --config-dir, overridden_by: ["*"], gates: .featureGates}
sources:
  .address: --address
  .allowedUnsafeSysctls: --allowed-unsafe-sysctls
  # These three have other defaults in a file than as flags.
  .authentication.webhook.enabled: {flag: --authentication-token-webhook, default: true}
  .authorization.mode: {flag: --authorization-mode, default: Webhook}
  .readOnlyPort: {flag: --read-only-port, default: 0}
  .authentication.x509.clientCAFile: --client-ca-file
  .cgroupDriver: --cgroup-driver
  .cgroupRoot: --cgroup-root
  .cgroupsPerQOS: --cgroups-per-qos
  .clusterDNS: --cluster-dns
  .containerLogMaxFiles: {flag: --container-log-max-files, keeps_zero: true}
  .containerLogMaxSize: --container-log-max-size
  .containerRuntimeEndpoint: --container-runtime-endpoint
  .cpuCFSQuotaPeriod: {flag: --cpu-cfs-quota-period, keeps_zero: true}
  .cpuManagerPolicy: --cpu-manager-policy
  .cpuManagerPolicyOptions: --cpu-manager-policy-options
  .enableServer: --enable-server
  .enableSystemLogHandler: {default: true}
  .enforceNodeAllocatable: --enforce-node-allocatable
  .eventBurst: --event-burst
  .eventRecordQPS: {flag: --event-qps, keeps_zero: true}
  .evictionHard: --eviction-hard
  .evictionMinimumReclaim: --eviction-minimum-reclaim
  .evictionSoft: --eviction-soft
  .evictionSoftGracePeriod: --eviction-soft-grace-period
  .fileCheckFrequency: --file-check-frequency
  .hairpinMode: --hairpin-mode
  .healthzBindAddress: --healthz-bind-address
  .healthzPort: {flag: --healthz-port, keeps_zero: true}
  .imageGCHighThresholdPercent: {flag: --image-gc-high-threshold, keeps_zero: true}
  .imageGCLowThresholdPercent: {flag: --image-gc-low-threshold, keeps_zero: true}
  .imageMinimumGCAge: --minimum-image-ttl-duration
  .imageServiceEndpoint: --image-service-endpoint
  .kubeAPIBurst: --kube-api-burst
  .kubeAPIQPS: {flag: --kube-api-qps, keeps_zero: true}
  .kubeReserved: --kube-reserved
  .kubeReservedCgroup: --kube-reserved-cgroup
  .maxOpenFiles: --max-open-files
  .maxPods: --max-pods
  .memoryManagerPolicy: --memory-manager-policy
  .nodeStatusMaxImages: {flag: --node-status-max-images, keeps_zero: true}
  .oomScoreAdj: {flag: --oom-score-adj, keeps_zero: true}
  .podsPerCore: --pods-per-core
  .port: --port
  .qosReserved: --qos-reserved
  .registerWithTaints: --register-with-taints
  .registryBurst: --registry-burst
  .registryPullQPS: {flag: --registry-qps, keeps_zero: true}
  .reservedMemory: --reserved-memory
  .reservedSystemCPUs: --reserved-cpus
  .runOnce: --runonce
  .runtimeRequestTimeout: --runtime-request-timeout
  .serializeImagePulls: --serialize-image-pulls
  .serverTLSBootstrap: --rotate-server-certificates
  .shutdownGracePeriod: {default: 0s}
  .staticPodPath: --pod-manifest-path
  .syncFrequency: --sync-frequency
  .systemCgroups: --system-cgroups
  .systemReserved: --system-reserved
  .systemReservedCgroup: --system-reserved-cgroup
  .tlsCertFile: --tls-cert-file
  .tlsCipherSuites: --tls-cipher-suites
  .tlsMinVersion: --tls-min-version
  .tlsPrivateKeyFile: --tls-private-key-file
  .topologyManagerPolicy: --topology-manager-policy
  .topologyManagerPolicyOptions: --topology-manager-policy-options
  .topologyManagerScope: --topology-manager-scope
rules:
  # In a file, an empty value or a zero gets the default. In a flag it does not.
  --authorization-mode --container-log-max-size --container-runtime-endpoint --hairpin-mode --root-dir: {required: true}
  --cpu-manager-policy --memory-manager-policy --topology-manager-policy --topology-manager-scope: {required: true}
  --sync-frequency --runtime-request-timeout: {set: true}
  .syncFrequency .runtimeRequestTimeout --minimum-container-ttl-duration: {min: 0}
  --file-check-frequency: {set: true, when: [.staticPodPath]}
  .fileCheckFrequency: {min: 0, when: [.staticPodPath]}
  --global-housekeeping-interval: {above: 0}
  .eventBurst .eventRecordQPS .kubeAPIBurst .kubeAPIQPS .registryBurst .registryPullQPS: {min: 0}
  .podsPerCore .nodeLeaseDurationSeconds: {min: 0}
  .maxOpenFiles: {min: 10, hint: "the kubelet could not open its own sockets; the default is 1000000"}
  # Each pod needs its own range of 65536 user IDs.
  .maxPods: {min: 0, max: 65535}
  .nodeStatusMaxImages: {min: -1}
  .oomScoreAdj: {min: -1000, max: 1000}
  .iptablesDropBit .iptablesMasqueradeBit: {min: 0, max: 31}
  .hairpinMode: {one_of: [hairpin-veth, none, promiscuous-bridge]}
  .runOnce: {set: false}
  --exit-on-lock-contention: {requires: [--lock-file]}
  --config:
    - {required: true, when: [gate.KubeletCrashLoopBackOffMax], unless: [--config-dir], since: "1.32", until: "1.34"}
    - {required: true, when: [gate.KubeletEnsureSecretPulledImages], unless: [--config-dir], since: "1.33", until: "1.34"}
  --config-dir --image-credential-provider-bin-dir: {pattern: ".*/.*", wanted: an absolute path}

  # The node and its API server.
  --kubeconfig:
    - {file: any, unless: [--bootstrap-kubeconfig]}
    - {required: true, when: {.authorization.mode: Webhook}, unless: {--config: unset}}
    - {required: true, when: [.authentication.webhook.enabled], unless: {--config: unset, .authorization.mode: Webhook}}
    - {required: true, when: {--authorization-mode: Webhook}, unless: [--config]}
    - {required: true, when: [--authentication-token-webhook], unless: [--config]}
  --kube-api-burst: {set: true, when: [.kubeAPIQPS, --kubeconfig]}
  .configMapAndSecretChangeDetectionStrategy: {one_of: [Cache, Get, Watch]}
  --cloud-provider: {one_of: [external], hint: "the built-in providers are gone; use `external` and a cloud controller manager"}
  --hostname-override.@lowercase: {form: subdomain, severity: warning, hint: the node cannot register under this name}
  --node-ip.*:
    - {form: ip, severity: warning, hint: the kubelet ignores this value and picks an address itself}
    - {none_of: [0.0.0.0, "::"], when: {--node-ip.@count: {min: 2}}, unless: {--node-ip.*: {not: {form: ip}}}}
  --node-ip.*.@family: {unique: true, unless: {--node-ip.*: {form: cidr}}, hint: "give one address, or one of each IP family"}
  .clusterDNS.*: {form: ip, severity: warning, hint: "the kubelet ignores this value, so pods would lack this name server"}
  --manifest-url-header.*: {pattern: ".*:.*", wanted: "`NAME:VALUE`"}
  --register-with-taints.*:
    required: true
    pattern: "[^=:]+((=[^=:]*)?:(NoSchedule|PreferNoSchedule|NoExecute)-?|-)"
    wanted: "`KEY[=VALUE]:EFFECT`, with the effect NoSchedule, PreferNoSchedule or NoExecute"
    .@before(:).@before(=): {form: qualified, when: [.@after(:)]}
    .@before(:).@after(=): {form: label-value}
  .registerWithTaints.*:
    # Only the flag's text has keys. The file has a list.
    unless: [.registerWithTaints.@keys]
    # limits.yaml has the forms of the key and the value.
    .key: {required: true}
    .effect:
      - {one_of: [NoExecute, NoSchedule, PreferNoSchedule]}
      - {required: true, severity: warning, hint: the node cannot register with a taint that has no effect}
    .timeAdded: {set: false}

  # The server.
  .port: {min: 1, max: 65535}
  .healthzPort .readOnlyPort: {min: 0, max: 65535}
  .readOnlyPort: {none_of: [.port], when: [.enableServer], unless: {.port: unset}}
  .healthzPort:
    none_of: [.port, .readOnlyPort]
    when: {.address: [0.0.0.0, "::", .healthzBindAddress]}
    unless: {.healthzPort: unset, .enableServer: unset}
    severity: warning
    hint: only one of the two servers can have this port
  .address:
    - {form: ip, unless: {.enableServer: unset}}
    - {form: ip, when: [.readOnlyPort], unless: [.enableServer]}
  .authorization.mode: {one_of: [AlwaysAllow, Webhook]}
  .authentication.x509.clientCAFile: {file: any}
  .tlsCertFile .tlsPrivateKeyFile:
    - {requires: [.tlsCertFile, .tlsPrivateKeyFile], file: any, unless: {.enableServer: unset}, until: "1.35"}
    - requires: [.tlsCertFile, .tlsPrivateKeyFile]
      file: any
      unless: {.enableServer: unset, .serverTLSBootstrap: set}
      since: "1.36"
  .serverTLSBootstrap: {requires: [gate.RotateKubeletServerCertificate]}
  .tlsMinVersion: {one_of: [VersionTLS10, VersionTLS11, VersionTLS12, VersionTLS13]}
  .tlsCipherSuites.*:
    required: true
    one_of: [TLS_AES_128_GCM_SHA256, TLS_AES_256_GCM_SHA384, TLS_CHACHA20_POLY1305_SHA256,
      TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA, TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256, TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,
      TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA, TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305,
      TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256, TLS_ECDHE_ECDSA_WITH_RC4_128_SHA, TLS_ECDHE_RSA_WITH_3DES_EDE_CBC_SHA,
      TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA, TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256, TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
      TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA, TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384, TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305,
      TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256, TLS_ECDHE_RSA_WITH_RC4_128_SHA, TLS_RSA_WITH_3DES_EDE_CBC_SHA,
      TLS_RSA_WITH_AES_128_CBC_SHA, TLS_RSA_WITH_AES_128_CBC_SHA256, TLS_RSA_WITH_AES_128_GCM_SHA256,
      TLS_RSA_WITH_AES_256_CBC_SHA, TLS_RSA_WITH_AES_256_GCM_SHA384, TLS_RSA_WITH_RC4_128_SHA]
  .tlsCipherSuites:
    requires: {.tlsCipherSuites.*: [TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256]}
    unless: {.tlsMinVersion: VersionTLS13, .enableServer: unset}
    hint: add one of the two, which HTTP/2 requires
  .enableSystemLogQuery: {requires: [gate.NodeLogQuery, .enableSystemLogHandler]}
  .showHiddenMetricsForVersion:
    - {one_of: ["1.30"], since: "1.31", until: "1.31"}
    - {one_of: ["1.31"], since: "1.32", until: "1.32"}
    - {one_of: ["1.32"], since: "1.33", until: "1.33"}
    - {one_of: ["1.33"], since: "1.34", until: "1.34"}
    - {one_of: ["1.34"], since: "1.35", until: "1.35"}
    - {one_of: ["1.35"], since: "1.36", until: "1.36"}
    - {pattern: '1\.\d+', wanted: the previous minor release, since: "1.37"}
  .tracing: {requires: [gate.KubeletTracing], until: "1.33"}
  .tracing.samplingRatePerMillion: {min: 0, max: 1000000}
  .tracing.endpoint:
    pattern: '(?i)(dns|unix|unix-abstract):.*//.*|([^/ :]*|[^/ ]*:\d*|\[.*\])(/[^/]+)*/?'
    wanted: "`HOST:PORT`, or a URL with the scheme dns, unix or unix-abstract"

  # The runtime, its images and its logs.
  .containerRuntimeEndpoint .imageServiceEndpoint:
    .:
      # The kubelet drops the URL's host, so `unix://var/run/...` happens to work.
      pattern: "(?i)(unix:|unix://)?(localhost|var)?/[^/].*"
      wanted: "`unix://` and an absolute path, such as unix:///run/containerd/containerd.sock"
      unless: {.@trim(unix://): {form: absolute}}
  .imageGCHighThresholdPercent: {min: 0, max: 100}
  .imageGCLowThresholdPercent: {min: 0, below: .imageGCHighThresholdPercent}
  .imageMinimumGCAge: {min: 0, since: "1.36"}
  .imageMaximumGCAge: {requires: [gate.ImageMaximumGCAge], min: 0, above: .imageMinimumGCAge, unless: {.imageMaximumGCAge: unset}}
  .maxParallelImagePulls:
    - {min: 1}
    - {max: 1, when: [.serializeImagePulls], unless: {.serializeImagePulls: {written: false}}}
  --image-credential-provider-bin-dir: {requires: [--image-credential-provider-config]}
  --image-credential-provider-config:
    - {requires: [--image-credential-provider-bin-dir]}
    - {file: credential-providers, until: "1.33"}
    # Any other name may be a folder of such files.
    - file: credential-providers
      since: "1.34"
      when: {--image-credential-provider-config: {pattern: '[^/]*|.*\.(conf|json|ya?ml)', wanted: the name of a file}}
  .imagePullCredentialsVerificationPolicy:
    requires: [gate.KubeletEnsureSecretPulledImages]
    one_of: [AlwaysVerify, NeverVerify, NeverVerifyAllowlistedImages, NeverVerifyPreloadedImages]
  .preloadedImagesVerificationAllowlist:
    requires: {.imagePullCredentialsVerificationPolicy: NeverVerifyAllowlistedImages}
    .*:
      required: true
      pattern: '[^*\s][^*]*/\*|(localhost|[^/*\s]*[.:A-Z][^/*\s]*)(/[a-z0-9._-]+)+'
      wanted: an image with its registry and no tag or digest, or a prefix that ends in `/*`
  .containerLogMaxFiles: {min: 2}
  .containerLogMaxSize:
    pattern: '[-+]?(\d+\.?([KMGT]i)?|(\d+\.?\d*|\.\d+)([kMGTPE]|[eE]\+?\d+))'
    wanted: a whole number with a unit of size, such as 10Mi
  .containerLogMaxWorkers: {min: 1}
  .containerLogMonitorInterval: {min: 3s}
  .podLogsDir:
    - {pattern: '/|(/(\.{0,2}[^/.]|\.\.\.)[^/]*)+', wanted: "an absolute path without `.`, `..`, or a double or final `/`"}
    - {pattern: '[\x00-\x7f]*', wanted: ASCII}

  # Pods.
  .allowedUnsafeSysctls.*:
    required: true
    pattern: '(net|fs[./]mqueue)[./].*|kernel[./](sem|shm(all|max|mni|_rmid_forced)?|msg(max|mnb|mni)?)\*?'
    wanted: a namespaced sysctl, such as `net.*`, `fs.mqueue.*`, `kernel.msg*`, `kernel.shmmax` or `kernel.sem`
    .:
      pattern: '([a-z0-9]([-_a-z0-9]*[a-z0-9])?[./])*([a-z0-9][-_a-z0-9]*)?[a-z0-9*]'
      wanted: lower-case words with dots between, and `*` only at the end
  .crashLoopBackOff.maxContainerRestartPeriod: {requires: [gate.KubeletCrashLoopBackOffMax], min: 1s, max: 300s}
  .userNamespaces.idsPerPod:
    min: 65536
    max: 4294967295
    any_of: [{one_of: [65536, 131072, 196608, 262144, 327680, 393216, 458752]}, {min: 524288}]
    hint: use a multiple of 65536
  .shutdownGracePeriod .shutdownGracePeriodCriticalPods:
    - {any_of: [{one_of: [0s]}, {min: 1s}], unless: {gate.GracefulNodeShutdown: unset}}
    - {max: 0s, when: {gate.GracefulNodeShutdown: unset}}
    - {max: 0s, when: [.shutdownGracePeriodByPodPriority], hint: remove one of the two}
  .shutdownGracePeriodCriticalPods: {max: .shutdownGracePeriod, unless: {gate.GracefulNodeShutdown: unset}}
  .shutdownGracePeriodByPodPriority: {requires: [gate.GracefulNodeShutdownBasedOnPodPriority]}

  # Eviction.
  --eviction-hard.* --eviction-soft.*: {pattern: ".*<.*", wanted: "`SIGNAL<THRESHOLD`, such as memory.available<100Mi"}
  --eviction-minimum-reclaim.* --eviction-soft-grace-period.*: {pattern: ".*=.*", wanted: "`SIGNAL=VALUE`"}
  .evictionHard.@keys .evictionSoft.@keys .evictionSoftGracePeriod.@keys .evictionMinimumReclaim.@keys:
    required: true
    one_of: [allocatableMemory.available, containerfs.available, containerfs.inodesFree, imagefs.available, imagefs.inodesFree,
      memory.available, nodefs.available, nodefs.inodesFree, pid.available]
  .evictionHard.@values .evictionSoft.@values:
    required: true
    form: threshold
    .:
      - {any_of: [{above: 0}, {pattern: ".*%", wanted: "`0%`"}], hint: "`0%` turns a threshold off"}
      - {any_of: [{form: quantity}, {max: 100%}]}
  # A threshold of 0% or 100% is off, and needs no grace period.
  .evictionSoftGracePeriod:
    required: true
    when: [.evictionSoft.@keys]
    unless: {.evictionSoft.@values: [0%, 100%]}
    hint: give each soft threshold a grace period, as in --eviction-soft-grace-period=memory.available=1m
  .evictionSoft.@keys:
    one_of: [.evictionSoftGracePeriod.@keys]
    unless: {.evictionSoft.@values: [0%, 100%], .evictionSoftGracePeriod: unset}
    hint: give each soft threshold a grace period
  .evictionSoftGracePeriod.@values: {required: true, form: duration, min: 0}
  .evictionMinimumReclaim.@values: {required: true, form: threshold, any_of: [{above: 0%}, {form: quantity}]}

  # Cgroups and reserved resources.
  .cgroupDriver: {one_of: [cgroupfs, systemd], severity: warning}
  .systemCgroups: {requires: [.cgroupRoot], none_of: [/]}
  .cpuCFSQuotaPeriod:
    - {one_of: [100ms], when: {gate.CustomCPUCFSQuotaPeriod: unset}, hint: "turn the feature gate on, or keep the default"}
    - {min: 1ms, max: 1s, unless: {gate.CustomCPUCFSQuotaPeriod: unset}}
  .memorySwap.swapBehavior: {requires: [gate.NodeSwap], one_of: [LimitedSwap, NoSwap]}
  .memoryThrottlingFactor: {above: 0, max: 1}
  .memoryReservationPolicy:
    - {one_of: [None, TieredReservation], since: "1.36", until: "1.36"}
    - {none_of: [TieredReservation], when: {gate.MemoryQoS: unset}, since: "1.36"}
  --kube-reserved.* --system-reserved.* --qos-reserved.* --topology-manager-policy-options.*:
    {pattern: ".*=.*", wanted: "`NAME=VALUE`"}
  .kubeReserved.@keys .systemReserved.@keys: {required: true, one_of: [cpu, ephemeral-storage, memory, pid]}
  # A list of CPUs replaces the reserved `cpu`. `required` stands for `set` because the list may be `0`.
  .kubeReserved.@values .systemReserved.@values:
    {required: true, form: quantity, min: 0, unless: {.reservedSystemCPUs: {required: true}}}
  .kubeReserved .systemReserved:
    unless: {.reservedSystemCPUs: {not: {required: true}}}
    .ephemeral-storage .memory .pid: {form: quantity, min: 0}
  .qosReserved.@keys: {required: true, one_of: [memory]}
  .qosReserved.@values: {required: true, pattern: '\+?0*(100|\d\d?)%+', wanted: a whole percentage from 0% to 100%}
  .enforceNodeAllocatable.*:
    - {required: true, unique: true}
    - {one_of: [kube-reserved, none, pods, system-reserved], until: "1.31"}
    - one_of: [kube-reserved, kube-reserved-compressible, none, pods, system-reserved, system-reserved-compressible]
      since: "1.32"
    - {none_of: [none], when: {.enforceNodeAllocatable.@count: {min: 2}}}
    - {none_of: [kube-reserved-compressible], when: {.enforceNodeAllocatable.*: kube-reserved}}
    - {none_of: [system-reserved-compressible], when: {.enforceNodeAllocatable.*: system-reserved}}
    - one_of: [none]
      when: {.cgroupsPerQOS: {one_of: [false]}}
      hint: "set `enforceNodeAllocatable` to `[none]`, or keep `cgroupsPerQOS` on"
  .kubeReservedCgroup .kubeReserved:
    {required: true, when: {.enforceNodeAllocatable.*: [kube-reserved, kube-reserved-compressible]}}
  .systemReservedCgroup .systemReserved:
    {required: true, when: {.enforceNodeAllocatable.*: [system-reserved, system-reserved-compressible]}}
  .kubeReservedCgroup .systemReservedCgroup: {excludes: {.reservedSystemCPUs: {required: true}}}

  # The CPU, memory and topology managers.
  .reservedSystemCPUs:
    - pattern: '\+?\d+(-\+?\d+)?(,\+?\d+(-\+?\d+)?)*'
      wanted: a list of CPUs and ranges, such as 0-1,4
      .*: {.@after(-): {min: .@before(-), hint: write the lower end of the range first}}
    - required: true
      when: {.cpuManagerPolicy: static}
      unless: [.kubeReserved.cpu, .systemReserved.cpu]
      hint: "list the CPUs to reserve, or reserve some `cpu` in `kubeReserved` or `systemReserved`"
  .cpuManagerPolicy: {one_of: [none, static]}
  --cpu-manager-policy-options: {required: true, unless: {--cpu-manager-policy-options: {written: false}}}
  .cpuManagerPolicyOptions: {requires: [gate.CPUManagerPolicyOptions], until: "1.32"}
  .cpuManagerPolicyOptions.@keys:
    - {requires: {.cpuManagerPolicy: static}}
    - {one_of: [align-by-socket, distribute-cpus-across-cores, distribute-cpus-across-numa, full-pcpus-only], until: "1.31"}
    - one_of: [align-by-socket, distribute-cpus-across-cores, distribute-cpus-across-numa, full-pcpus-only,
        prefer-align-cpus-by-uncorecache, strict-cpu-reservation]
      since: "1.32"
      until: "1.36"
    - {none_of: [align-by-socket, distribute-cpus-across-cores], when: {gate.CPUManagerPolicyAlphaOptions: unset}}
    - {none_of: [prefer-align-cpus-by-uncorecache], when: {gate.CPUManagerPolicyAlphaOptions: unset}, until: "1.33"}
    - none_of: [distribute-cpus-across-numa, strict-cpu-reservation]
      when: {gate.CPUManagerPolicyAlphaOptions: unset}
      until: "1.32"
    - {none_of: [full-pcpus-only], when: {gate.CPUManagerPolicyBetaOptions: unset}, until: "1.32"}
    - {none_of: [distribute-cpus-across-numa], when: {gate.CPUManagerPolicyBetaOptions: unset}, since: "1.33", until: "1.36"}
    - {none_of: [strict-cpu-reservation], when: {gate.CPUManagerPolicyBetaOptions: unset}, since: "1.33", until: "1.34"}
    - {none_of: [prefer-align-cpus-by-uncorecache], when: {gate.CPUManagerPolicyBetaOptions: unset}, since: "1.34", until: "1.35"}
  .cpuManagerPolicyOptions.@values: {required: true, form: boolean, until: "1.36"}
  .cpuManagerPolicyOptions.distribute-cpus-across-cores:
    - {none_of: ["true"], when: {.cpuManagerPolicyOptions.full-pcpus-only: "true"}}
  .cpuManagerPolicyOptions.distribute-cpus-across-cores .cpuManagerPolicyOptions.prefer-align-cpus-by-uncorecache:
    - {none_of: ["true"], when: {.cpuManagerPolicyOptions.distribute-cpus-across-numa: "true"}}
  .cpuManagerPolicyOptions.prefer-align-cpus-by-uncorecache:
    - {none_of: ["true"], when: {.cpuManagerPolicyOptions.distribute-cpus-across-cores: "true"}}
  .cpuManagerPolicyOptions.align-by-socket: {none_of: ["true"], when: {.topologyManagerPolicy: single-numa-node}}
  .memoryManagerPolicy:
    - {one_of: [None, Static], unless: {gate.MemoryManager: unset}, until: "1.31"}
    - {one_of: [None, Static], since: "1.32"}
  .reservedMemory:
    - {required: true, when: {.memoryManagerPolicy: Static}, unless: {gate.MemoryManager: unset}, until: "1.31"}
    - {required: true, when: {.memoryManagerPolicy: Static}, since: "1.32"}
  .reservedMemory.*.limits.@keys: {pattern: memory|hugepages-.*, wanted: "`memory` or `hugepages-SIZE`"}
  .reservedMemory.*.limits.@values --reserved-memory.@values.@before(;): {form: quantity, none_of: [0]}
  --reserved-memory:
    pattern: '[-+]?\d+:(memory|hugepages-[^=:;,]*)=[^=:;,]+((,|;[-+]?\d+:)(memory|hugepages-[^=:;,]*)=[^=:;,]+)*'
    wanted: a list such as `0:memory=1Gi,hugepages-1Gi=2Gi;1:memory=1Gi`
  .topologyManagerPolicy: {one_of: [best-effort, none, restricted, single-numa-node]}
  .topologyManagerScope: {one_of: [container, pod]}
  .topologyManagerPolicyOptions:
    - {requires: [gate.TopologyManagerPolicyOptions]}
    - unless: {.topologyManagerPolicy: none}
      .@keys:
        - {one_of: [max-allowable-numa-nodes, prefer-closest-numa-nodes], until: "1.36"}
        - {none_of: [max-allowable-numa-nodes], when: {gate.TopologyManagerPolicyBetaOptions: unset}, until: "1.34"}
        - {none_of: [prefer-closest-numa-nodes], when: {gate.TopologyManagerPolicyBetaOptions: unset}, until: "1.31"}
      .@values: {required: true}
      .max-allowable-numa-nodes: {form: integer, min: 8}
      .prefer-closest-numa-nodes: {form: boolean}
