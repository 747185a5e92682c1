# Replacements for removed flags, feature gates, admission plugins and APIs. Also the additions,
# removals and locked gates that the generated tables lack, because no binaries were available to
# generate them from. As a program, `*` means any Kubernetes program. At the end of a name, `*`
# matches any suffix.
"* flags":
  - names: [add-dir-header, alsologtostderr, log-backtrace-at, log-dir, log-file, log-file-max-size, logtostderr,
            one-output, skip-headers, skip-log-headers, stderrthreshold]
    removed: "1.26"
    instead: logs go to standard error; for a file, run the program under kube-log-runner
  - names: [address, insecure-bind-address, insecure-port, port]
    instead: there is no plain HTTP any more; use --bind-address and --secure-port
kube-apiserver flags:
  - {names: [basic-auth-file], instead: "use client certificates, --token-auth-file or OIDC"}
  - {names: [cloud-config, cloud-provider], instead: remove it; use a cloud controller manager instead}
  - {names: [experimental-encryption-provider-config], instead: use --encryption-provider-config}
  - {names: [kubelet-https], instead: remove it; HTTPS is always used}
  - {names: [master-service-namespace], removed: "1.27"}
  - {names: [service-account-api-audiences], instead: use --api-audiences}
  - {names: [target-ram-mb], instead: remove it; the caches size themselves}
  - {names: [min-compatibility-version], added: "1.35"}
  - {names: [tls-curve-preferences], added: "1.36"}
kube-controller-manager flags:
  - {names: [experimental-cluster-signing-duration], instead: use --cluster-signing-duration}
  - names: [enable-taint-manager, pod-eviction-timeout]
    removed: "1.27"
    instead: use the API server's --default-not-ready-toleration-seconds and --default-unreachable-toleration-seconds
  - names: [horizontal-pod-autoscaler-downscale-delay, horizontal-pod-autoscaler-upscale-delay]
    instead: use --horizontal-pod-autoscaler-downscale-stabilization, or the autoscaler's `behavior`
  - {names: [concurrent-service-syncs], removed: "1.37", instead: remove it; it has had no effect since 1.31}
  - {names: [concurrent-device-taint-eviction-syncs, controller-shutdown-timeout, min-compatibility-version], added: "1.35"}
  - {names: [concurrent-resourceclaim-syncs, tls-curve-preferences], added: "1.36"}
  - {names: [concurrent-disruption-syncs], added: "1.37"}
kube-scheduler flags:
  - names: [algorithm-provider, policy-config-file, policy-configmap, policy-configmap-namespace, scheduler-name]
    instead: use a scheduler profile in the --config file
  - names: [lock-object-name, lock-object-namespace]
    instead: use --leader-elect-resource-name and --leader-elect-resource-namespace
  - {names: [min-compatibility-version], added: "1.35"}
  - {names: [tls-curve-preferences], added: "1.36"}
kubelet flags:
  - {names: [cni-bin-dir, cni-conf-dir, network-plugin, network-plugin-mtu], instead: configure CNI in the container runtime}
  - {names: [container-runtime], removed: "1.27", instead: use --container-runtime-endpoint alone}
  - {names: [pod-infra-container-image], removed: "1.35", instead: set the sandbox image in the container runtime}
  - {names: [containerd], removed: "1.37", instead: remove it; --container-runtime-endpoint names the runtime's socket}
  - names: [application-metrics-count-limit, boot-id-file, container-hints, containerd-namespace, enable-load-reader,
            event-storage-age-limit, event-storage-event-limit, global-housekeeping-interval, log-cadvisor-usage,
            machine-id-file, storage-driver-buffer-duration, storage-driver-db, storage-driver-host, storage-driver-password,
            storage-driver-secure, storage-driver-table, storage-driver-user]
    removed: "1.37"
    instead: remove it; --housekeeping-interval is the only cAdvisor flag that remains
"* gates":
  - names: [CSIMigrationOpenStack, CSRDuration, DefaultPodTopologySpread, DynamicKubeletConfig, IndexedJob,
            NonPreemptingPriority, PodAffinityNamespaceSelector, PodOverhead, PreferNominatedNode,
            ServiceLBNodePortControl, ServiceLoadBalancerClass, SuspendJob]
    removed: "1.26"
  - names: [CSIInlineVolume, CSIMigration, CSIMigrationAWS, CSIMigrationAzureDisk, ControllerManagerLeaderMigration,
            DaemonSetUpdateSurge, EphemeralContainers, ExpandCSIVolumes, ExpandInUsePersistentVolumes,
            ExpandPersistentVolumes, IdentifyPodOS, LocalStorageCapacityIsolation, NetworkPolicyEndPort,
            StatefulSetMinReadySeconds]
    removed: "1.27"
  - names: [AdvancedAuditing, CSIMigrationGCE, CSIStorageCapacity, DelegateFSGroupToCSIDriver, DevicePlugins,
            DisableAcceleratorUsageMetrics, DryRun, EndpointSliceTerminatingCondition, KubeletCredentialProviders,
            MixedProtocolLBService, NetworkPolicyStatus, PodHasNetworkCondition, PodSecurity, ServiceIPStaticSubrange,
            ServiceInternalTrafficPolicy, UserNamespacesStatelessPodsSupport, WindowsHostProcessContainers]
    removed: "1.28"
  - names: [CSIMigrationvSphere, CronJobTimeZone, DownwardAPIHugePages, GRPCContainerProbe,
            JobMutableNodeSchedulingDirectives, JobTrackingWithFinalizers, LegacyServiceAccountTokenNoAutoGeneration,
            MultiCIDRRangeAllocator, OpenAPIV3, ProbeTerminationGracePeriod, RetroactiveDefaultStorageClass,
            SeccompDefault, TopologyManager]
    removed: "1.29"
  - names: [AllowServiceLBStatusOnNonLB, ComponentSLIs, CronJobsScheduledAnnotation, LoadBalancerIPMode, PodIndexLabel,
            ProbeHostPodSecurityStandards, SizeMemoryBackedVolumes, StatefulSetAutoDeletePVC, StrictCostEnforcementForVAP,
            StrictCostEnforcementForWebhooks, UserNamespacesPodSecurityStandards]
    removed: "1.35"
  - names: [CSIMigrationPortworx, HonorPVReclaimPolicy, InPlacePodVerticalScalingAllocatedStatus,
            InTreePluginPortworxUnregister, MemoryManager, ServiceTrafficDistribution, StructuredAuthorizationConfiguration,
            TopologyAwareHints, WatchFromStorageWithoutResourceVersion]
    removed: "1.36"
  - names: [APIServerTracing, AnonymousAuthConfigurableEndpoints, AnyVolumeDataSource, AuthorizeNodeWithSelectors,
            AuthorizeWithSelectors, BtreeWatchCache, ConsistentListFromCache, JobBackoffLimitPerIndex, JobPodReplacementPolicy,
            JobSuccessPolicy, LogarithmicScaleDown, OrderedNamespaceDeletion, PodLifecycleSleepAction,
            PodLifecycleSleepActionAllowZero, RelaxedDNSSearchValidation, ResilientWatchCacheInitialization, RetryGenerateName,
            SchedulerQueueingHints, SidecarContainers, StreamingCollectionEncodingToJSON, StreamingCollectionEncodingToProtobuf,
            StructuredAuthenticationConfiguration]
    removed: "1.37"
  - names: [PreventStaticPodAPIReferences]
    removed: "1.37"
    instead: remove it; static pods can no longer refer to API objects such as Secrets and ConfigMaps
  - {names: [GangScheduling], added: "1.35", removed: "1.37", instead: use GenericWorkload}
  - {names: [WorkloadAwarePreemption], added: "1.36", removed: "1.37", instead: use GenericWorkload}
  - names: [AuthorizePodWebsocketUpgradeCreatePermission, CRDObservedGenerationTracking, CSIServiceAccountTokenSecrets,
            ChangeContainerStatusOnKubeletRestart, CloudControllerManagerWatchBasedRoutesReconciliation,
            ConstrainedImpersonation, DRADeviceTaintRules, GenericWorkload, InOrderInformersBatchProcess,
            InPlacePodLevelResourcesVerticalScaling, MutablePVNodeAffinity, MutablePodResourcesForSuspendedJobs,
            MutableSchedulingDirectivesForSuspendedJobs, NodeDeclaredFeatures, OpportunisticBatching,
            RestartAllContainersOnContainerExits, StructuredAuthenticationConfigurationJWKSMetrics,
            TaintTolerationComparisonOperators, UserNamespacesHostNetworkSupport, VolumeLimitScaling]
    added: "1.35"
  - names: [AllowServiceExternalIPs, AtomicFIFO, CRIListStreaming, ClientsAllowCARotation, ClientsAllowTLSCacheGC,
            ControllerManagerReleaseLeaderElectionLockOnExit, DRAListTypeAttributes, DRANodeAllocatableResources,
            DRAResourceClaimGranularStatusAuthorization, DRAResourcePoolStatus, DRAWorkloadResourceClaims,
            DeclarativeValidationBeta, ExtendWebSocketsToKubelet, ImageVolumeWithDigest,
            InPlacePodVerticalScalingInitContainers, ManifestBasedAdmissionControlConfig, NativeHistograms, PLEGOnDemandRelist,
            PersistentVolumeClaimUnusedSinceTime, PodLevelResourceManagers, PodsAPI, ReloadKubeletClientCAFile,
            ResourceHealthStatusMessage, ServiceCIDRStatusFieldWiping, ShardedListAndWatch, StaleControllerConsistencyDaemonSet,
            StaleControllerConsistencyJob, StaleControllerConsistencyReplicaSet, StaleControllerConsistencyStatefulSet,
            TopologyAwareWorkloadScheduling, UnlockWhileProcessingFIFO, WorkloadWithJob]
    added: "1.36"
  - names: [APIServerWebhookAuthenticationToken, AtomicWriteVolumeUserFields, CompositePodGroup,
            ConsistentListFromCacheSkipTimeoutFallback, DRADerivedAttributes, DRADeviceCompatibilityGroups,
            DRAFractionalCapacityRange, DRAOptionalNodeOperations, DRAPartitionableDevicesType, DefaultPodSysctls,
            EmptyDirVolumeMode, EtcdRangeStream, EvictionRequestAPI, ExcludeAdmissionWebhookVirtualResources,
            GRPCContainerProbeTLS, H2CContainerProbe, HPAGeneration, HPAOptimizedSelectorStore, HugepageAwareEviction,
            InPlacePodVerticalScalingMemoryBackedVolumes, InPlacePodVerticalScalingSchedulerPreemption,
            InterPodAffinityHostnameFastPath, KubeProxyIPVS, KubeProxyNFTablesLocalhostNodePorts, KubeletAllocatedPodsEndpoint,
            NFTablesNetlink, NodeControllerLeaseCircuitBreaker, NodeLifecycleConditions, PodGroupPreemptionPolicy,
            PodLevelResourcesFixDefaulting, PodLevelResourcesFixKubeletQOSClass, SchedulerPreQueueingHints,
            StaleControllerConsistencyHPA, StatefulSetRecreateStrategy, VolumeBindMountOptions, WatchListCompression,
            WebhookRoundTripLoadBalancing]
    added: "1.37"
  # From the release in `since`, these gates accept only the value in `locked`.
  - names: [AggregatedDiscoveryRemoveBetaType, DisableAllocatorDualWrite, DynamicResourceAllocation, ExecProbeTimeout,
            ImageMaximumGCAge, InPlacePodVerticalScaling, JobManagedBy, PodObservedGenerationTracking,
            PreferSameTrafficDistribution, SupplementalGroupsPolicy, SystemdWatchdog]
    since: "1.35"
    locked: true
  - {names: [AllowOverwriteTerminationGracePeriodSeconds], since: "1.35", locked: false}
  - names: [CSIServiceAccountTokenSecrets, DRAAdminAccess, DeclarativeValidation, DisableNodeKubeProxyVersion,
            ExternalServiceAccountTokenSigner, ImageVolume, InOrderInformers, KubeletFineGrainedAuthz, KubeletPSI,
            KubeletPodResourcesDynamicResources, KubeletPodResourcesGet, MutableCSINodeAllocatableCount, NodeLogQuery,
            ProcMountType, SELinuxChangePolicy, SELinuxMountReadWriteOncePod, TopologyManagerPolicyOptions,
            UserNamespacesSupport, VolumeAttributesClass]
    since: "1.36"
    locked: true
  - {names: [GitRepoVolumeDriver, SeparateCacheWatchRPC], since: "1.36", locked: false}
  - names: [DRAExtendedResource, DRAPrioritizedList, DRAResourceClaimDeviceStatus, DisableCPUQuotaWithExclusiveCPUs,
            HPAConfigurableTolerance, HostnameOverride, InPlacePodVerticalScalingInitContainers, NodeDeclaredFeatures,
            PLEGOnDemandRelist, PodReadyToStartContainersCondition, RelaxedServiceNameValidation,
            WatchCacheInitializationPostStartHook]
    since: "1.37"
    locked: true
  - {names: [DeclarativeValidationTakeover], since: "1.37", locked: false}
"* plugins":
  - names: [DenyEscalatingExec, DenyExecOnPrivileged, PodSecurityPolicy, SecurityContextDeny]
    instead: label namespaces for Pod Security admission, which is always on
  - {names: [PersistentVolumeLabel], instead: remove it; CSI drivers set the topology of volumes}
  - {names: [PodPreset], instead: use a mutating admission webhook}
  - {names: [Initializers], removed: "1.14", instead: use a mutating admission webhook}
  - {names: [NodeDeclaredFeatureValidator], added: "1.35"}
  - {names: [PodGroupProtection, PodResizeValidator], added: "1.36"}
  - {names: [JobValidation, PodGroupWorkloadExists], added: "1.36", removed: "1.37"}
# The first matching entry applies. If the kind still exists in another API version, the schema
# supplies that version.
"* apis":
  - names: [policy/v1beta1/PodSecurityPolicy]
    removed: "1.25"
    instead: label namespaces for Pod Security admission
  - {names: [extensions/v1beta1/PodSecurityPolicy], removed: "1.16", instead: label namespaces for Pod Security admission}
  - names: [admissionregistration.k8s.io/v1beta1/MutatingWebhook*, admissionregistration.k8s.io/v1beta1/ValidatingWebhook*,
            apiextensions.k8s.io/v1beta1/*, apiregistration.k8s.io/v1beta1/*, authentication.k8s.io/v1beta1/TokenReview,
            authorization.k8s.io/v1beta1/*, certificates.k8s.io/v1beta1/CertificateSigningRequest,
            coordination.k8s.io/v1beta1/Lease, extensions/v1beta1/Ingress, networking.k8s.io/v1beta1/Ingress*,
            rbac.authorization.k8s.io/v1beta1/*, scheduling.k8s.io/v1beta1/PriorityClass, storage.k8s.io/v1beta1/CSIDriver,
            storage.k8s.io/v1beta1/CSINode, storage.k8s.io/v1beta1/StorageClass, storage.k8s.io/v1beta1/VolumeAttachment]
    removed: "1.22"
  - {names: [apps/v1beta1/*, apps/v1beta2/*, extensions/v1beta1/*], removed: "1.16"}
  - names: [autoscaling/v2beta1/*, batch/v1beta1/*, discovery.k8s.io/v1beta1/*, events.k8s.io/v1beta1/*, node.k8s.io/v1beta1/*,
            policy/v1beta1/*]
    removed: "1.25"
  - {names: [autoscaling/v2beta2/*, flowcontrol.apiserver.k8s.io/v1beta1/*], removed: "1.26"}
  - {names: [storage.k8s.io/v1beta1/CSIStorageCapacity], removed: "1.27"}
  - {names: [flowcontrol.apiserver.k8s.io/v1beta2/*], removed: "1.29"}
  - {names: [flowcontrol.apiserver.k8s.io/v1beta3/*], removed: "1.32"}
