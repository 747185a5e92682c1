# Replacements for removed flags, feature gates, admission plugins and APIs. Also the removal
# releases that history.txt lacks, because no binaries were available to generate them from. As a
# program, `*` means any Kubernetes program. At the end of a name, `*` matches any suffix.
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
kube-controller-manager flags:
  - {names: [experimental-cluster-signing-duration], instead: use --cluster-signing-duration}
  - names: [enable-taint-manager, pod-eviction-timeout]
    removed: "1.27"
    instead: use the API server's --default-not-ready-toleration-seconds and --default-unreachable-toleration-seconds
  - names: [horizontal-pod-autoscaler-downscale-delay, horizontal-pod-autoscaler-upscale-delay]
    instead: use --horizontal-pod-autoscaler-downscale-stabilization, or the autoscaler's `behavior`
kube-scheduler flags:
  - names: [algorithm-provider, policy-config-file, policy-configmap, policy-configmap-namespace, scheduler-name]
    instead: use a scheduler profile in the --config file
  - names: [lock-object-name, lock-object-namespace]
    instead: use --leader-elect-resource-name and --leader-elect-resource-namespace
kubelet flags:
  - {names: [cni-bin-dir, cni-conf-dir, network-plugin, network-plugin-mtu], instead: configure CNI in the container runtime}
  - {names: [container-runtime], removed: "1.27", instead: use --container-runtime-endpoint alone}
  - {names: [pod-infra-container-image], removed: "1.35", instead: set the sandbox image in the container runtime}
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
"* plugins":
  - names: [DenyEscalatingExec, DenyExecOnPrivileged, PodSecurityPolicy, SecurityContextDeny]
    instead: label namespaces for Pod Security admission, which is always on
  - {names: [PersistentVolumeLabel], instead: remove it; CSI drivers set the topology of volumes}
  - {names: [PodPreset], instead: use a mutating admission webhook}
  - {names: [Initializers], removed: "1.14", instead: use a mutating admission webhook}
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
