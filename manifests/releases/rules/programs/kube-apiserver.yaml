format: 1
include: [serving, logging]
unless: {--version: [true, raw], --help: set}
rules:
  # Serving.
  --secure-port:
    - {none_of: [0]}
    - one_of: [setting.KUBE_APISERVER_PORT]
      severity: warning
      hint: nodes and admin.conf connect to KUBE_APISERVER_PORT, so set that instead, unless a load balancer forwards it
  --bind-address:
    unless: {--advertise-address: unset}
    one_of: [0.0.0.0, "::", --advertise-address]
    severity: warning
    hint: the master's own components connect to the advertised address, so listen there too
  --max-requests-inflight --max-mutating-requests-inflight --min-request-timeout --livez-grace-period: {min: 0}
  --shutdown-delay-duration --shutdown-watch-termination-grace-period --storage-initialization-timeout: {min: 0}
  --max-requests-inflight: {when: {--max-mutating-requests-inflight: 0, --enable-priority-and-fairness: true}, min: 1}
  --request-timeout: {above: 0}
  --goaway-chance: {min: 0, max: 0.02}
  --cors-allowed-origins.*:
    - {required: true, form: regex}
    - pattern: '.*(\^|//).*[$:].*|.*[$:].*(\^|//).*'
      wanted: "pinned to the host's start with `^` or `//`, and to its end with `$` or `:`"
  --strict-transport-security-directives.*:
    required: true
    pattern: 'includeSubDomains|preload|max-age=[^=]*'
    wanted: "`max-age=SECONDS`, `includeSubDomains` or `preload`"
  --emulation-forward-compatible --runtime-config-emulation-forward-compatible: {requires: [--emulated-version]}

  # Services.
  --service-cluster-ip-range.*: {form: cidr}
  --advertise-address.@family:
    unless: {--advertise-address: [0.0.0.0, "::"], --endpoint-reconciler-type: none}
    one_of: [--service-cluster-ip-range.@first.@family]
    when: [--service-cluster-ip-range]
    id: address-families
    hint: put a range of the address's IP family first in SERVICE_CLUSTER_IP_RANGE, or change the address
  --service-cluster-ip-range.@count: {max: 2}
  --service-cluster-ip-range.@first.@host_bits: {min: 3, hint: use a range of at least 8 addresses}
  --service-cluster-ip-range.*.@family: {unique: true, hint: give one IPv4 range and one IPv6 range at most}
  --service-cluster-ip-range.*.@host_bits:
    - {unless: [gate.DisableAllocatorDualWrite], max: 20, hint: "use at most a /12 for IPv4, and a /108 for IPv6"}
    - when: {gate.DisableAllocatorDualWrite: true, gate.MultiCIDRServiceAllocator: false}
      max: 20
      hint: use at most a /12 for IPv4, and a /108 for IPv6
  --service-node-port-range:
    pattern: ' *\d+([-+]\d+)? *'
    wanted: a range of ports, such as 30000-32767
    .@before(-).@before(+) .@after(-) .@after(+): {max: 65535}
    .@after(-): {min: .@before(-), hint: write the lower port first}
  --kubernetes-service-node-port:
    - {min: 0, max: 65535}
    - when: [--kubernetes-service-node-port]
      min: --service-node-port-range.@before(-).@before(+)
      max: --service-node-port-range.@after(-)
      hint: choose a port within --service-node-port-range
  --apiserver-count: {min: 1}
  --endpoint-reconciler-type: {one_of: [lease, master-count, none]}

  # Storage.
  # A command line with neither this flag nor an issuer is only a part of one, as in a patch.
  --etcd-servers: {required: true, when: [--service-account-issuer]}
  # Among several servers, a single good one is enough.
  --etcd-servers.@scheme: {unless: {--etcd-servers.@count: {min: 2}}, one_of: [http, https, unix, unixs]}
  --etcd-servers.@port:
    unless: {--etcd-servers.@count: {none_of: [1]}, --etcd-servers.@before(:): [unix, unixs]}
    required: true
    hint: write a URL such as https://127.0.0.1:2379
  --etcd-servers-overrides.*:
    - {until: "1.33", required: true, pattern: '[^/#]*/[^/#]*#[^#]*', wanted: "`GROUP/RESOURCE#URL;URL`"}
    - {since: "1.34", required: true, pattern: '[^/#]*/[^/#]*#[^#;]+(;[^#;]+)*', wanted: "`GROUP/RESOURCE#URL;URL`"}
  --etcd-cafile:
    unless: {setting.ETCD_SERVERS: set, --etcd-servers: {none_of: ["https://127.0.0.1:2379"]}}
    required: true
    hint: the master's own etcd has a private CA, /etc/kubernetes/pki/etcd/ca.crt
  --etcd-certfile: {requires: [--etcd-keyfile], file: any}
  --etcd-keyfile: {requires: [--etcd-certfile], file: any}
  --storage-backend: {one_of: [etcd3]}
  --storage-media-type: {one_of: [application/json, application/vnd.kubernetes.protobuf, application/yaml]}
  --watch-cache-sizes.*: {when: [--watch-cache], required: true, pattern: '[^#]*#\+?\d+', wanted: "`RESOURCE[.GROUP]#SIZE`"}
  --encryption-provider-config: {file: encryption}
  --encryption-provider-config-automatic-reload: {requires: [--encryption-provider-config]}

  # APIs. The core group has several spellings, and whatever follows its version is ignored.
  --runtime-config.*:
    .@keys:
      - unless: {.@keys: {pattern: '(api/(all|ga|beta|alpha|legacy)|(api/)?v1(/.*)?|/v1(/.*)?|[^/]*/[^/]*/.*)'}}
        one_of: [table.api-versions]
      - when: {.@keys: {pattern: '[^/]+/[^/]*/.*'}}
        unless: {.@keys: {pattern: '(api/)?v1/.*'}}
        pattern: '[^/]*/[^/]*/[^/A-Z]*'
        wanted: "`GROUP/VERSION/RESOURCE`, in lower case"
        .@before(/): {one_of: [table.api-versions.@before(/)]}
        .@after(/).@before(/): {one_of: [table.api-versions.@after(/)]}
    .@values: {unless: {.@keys: api/legacy}, form: boolean}
    .:
      - when: {.@keys: [api/all, api/ga, api/beta, api/alpha]}
        pattern: '.*= *(true|false) *'
        wanted: "`NAME=true` or `NAME=false`"
      - not: {pattern: '(api/)?v1(/.*)?=(false|0)|/v1=(false|0)', wanted: a switch that turns the core API off}
        hint: remove it; even with a resource's name, it turns off all of v1
      - {none_of: [apiregistration.k8s.io/v1=false], hint: the API server needs this API}
      - {since: "1.34", none_of: [apiextensions.k8s.io/v1=false], hint: the API server needs this API}
      - when: {--authorization-mode.*: RBAC, probe.path: set}
        unless: {--authorization-mode.*: [ABAC, Webhook]}
        none_of: [rbac.authorization.k8s.io/v1=false]
      - {since: "1.33", when: [gate.MultiCIDRServiceAllocator], none_of: [networking.k8s.io/v1=false]}
      - unless: [--disable-admission-plugins, --admission-control]
        none_of: [admissionregistration.k8s.io/v1=false]
        hint: the default admission plugins refuse every write until they can read this API
  --runtime-config:
    - when: {--runtime-config.*: [api/all=false, api/ga=false]}
      unless: {--runtime-config.*: api/ga=true}
      pattern: '.*apiregistration\.k8s\.io/v1.*'
      wanted: a list that turns the essential APIs on again
      hint: add api/ga=true
    # With these gates, the start waits for an API that is off by default. AllAlpha and AllBeta turn them on too.
    - when: {--feature-gates.*: [StorageVersionAPI=true, AllAlpha=true]}
      unless: {--feature-gates.@keys: APIServerIdentity, --feature-gates.*: StorageVersionAPI=false}
      until: "1.36"
      required: true
      pattern: '.*(internal\.apiserver\.k8s\.io/v1alpha1|api/(all|alpha)=true).*'
      wanted: a list that turns on the API of the gate StorageVersionAPI
      hint: add internal.apiserver.k8s.io/v1alpha1=true to RUNTIME_CONFIG
    - when: {--feature-gates.*: [MultiCIDRServiceAllocator=true, AllBeta=true]}
      unless: {--feature-gates.*: MultiCIDRServiceAllocator=false}
      until: "1.32"
      required: true
      pattern: '.*(networking\.k8s\.io/v1beta1|api/(all|beta)=true).*'
      wanted: a list that turns on the API of the gate MultiCIDRServiceAllocator
      hint: add networking.k8s.io/v1beta1=true to RUNTIME_CONFIG
    - when: {gate.MutatingAdmissionPolicy: true}
      unless: {--disable-admission-plugins.*: MutatingAdmissionPolicy, --admission-control: set}
      since: "1.32"
      until: "1.33"
      required: true
      pattern: '.*(admissionregistration\.k8s\.io/v1alpha1|api/(all|alpha)=true).*'
      wanted: a list that turns on the API of that gate
      hint: add admissionregistration.k8s.io/v1alpha1=true to RUNTIME_CONFIG
    - when: {--feature-gates.*: [MutatingAdmissionPolicy=true, AllBeta=true]}
      unless:
        --feature-gates.*: MutatingAdmissionPolicy=false
        --disable-admission-plugins.*: MutatingAdmissionPolicy
        --admission-control: set
        --emulated-version: set
      since: "1.34"
      until: "1.35"
      required: true
      pattern: '.*(admissionregistration\.k8s\.io/v1beta1|api/(all|beta)=true).*'
      wanted: a list that turns on the API of the gate MutatingAdmissionPolicy
      hint: add admissionregistration.k8s.io/v1beta1=true to RUNTIME_CONFIG
  --enable-priority-and-fairness:
    - excludes: {--runtime-config.*: flowcontrol.apiserver.k8s.io/v1=false}
      hint: keep that API on, or set --enable-priority-and-fairness=false
    - unless: {--runtime-config.*: flowcontrol.apiserver.k8s.io/v1=true}
      excludes: {--runtime-config.*: api/ga=false}
      hint: add flowcontrol.apiserver.k8s.io/v1=true, or set --enable-priority-and-fairness=false
    - unless: {--runtime-config.*: [flowcontrol.apiserver.k8s.io/v1=true, api/ga=true]}
      excludes: {--runtime-config.*: api/all=false}
      hint: add api/ga=true, or set --enable-priority-and-fairness=false

  # Authentication.
  --service-account-issuer: {required: true, when: [--etcd-servers]}
  --service-account-issuer.*:
    required: true
    unique: true
    any_of:
      - {form: url}
      - {pattern: '[^:]*(/.*)?|[A-Za-z][A-Za-z\d+.-]*:(/?([^/].*)?|//(/.*)?)', wanted: a name without a colon}
  --service-account-signing-key-file --service-account-key-file:
    {when: [--etcd-servers], unless: [--service-account-signing-endpoint], required: true}
  --service-account-key-file.*: {required: true, file: any}
  --service-account-signing-endpoint:
    requires: {gate.ExternalServiceAccountTokenSigner: true}
    excludes: [--service-account-signing-key-file, --service-account-key-file]
    pattern: '/.*|[^@:]+/.*|@([\w-]+\.)*[\w-]+'
    wanted: a socket's path, or `@` and the name of an abstract socket
  --service-account-jwks-uri: {pattern: '(?i:https):.*', wanted: an https URL}
  --service-account-max-token-expiration: {when: [--service-account-max-token-expiration], min: 1h, max: 4294967296s}
  --authentication-config: {requires: {gate.StructuredAuthenticationConfiguration: true}, file: authentication}
  --oidc-issuer-url --oidc-client-id --oidc-ca-file --oidc-username-claim --oidc-username-prefix: &oidc
    - {when: [--authentication-config], written: false, hint: describe the issuer under `jwt` in that file instead}
    - when: {--oidc-issuer-url: unset}
      unless: [--authentication-config]
      written: false
      hint: set --oidc-issuer-url and --oidc-client-id, or remove every --oidc flag
  --oidc-groups-claim --oidc-groups-prefix --oidc-signing-algs --oidc-required-claim: *oidc
  --oidc-issuer-url:
    - unless: [--authentication-config]
      requires: [--oidc-client-id, --oidc-username-claim]
      pattern: '(?i:https):(//[^/@?# ]*(/[^?#]*)?|/?([^/?#][^?#]*)?)\??#?'
      wanted: an https URL without a user, a query or a fragment
    - {none_of: [--service-account-issuer.*]}
  --oidc-signing-algs.*: {required: true, one_of: [ES256, ES384, ES512, PS256, PS384, PS512, RS256, RS384, RS512]}
  --oidc-required-claim:
    unless: {--oidc-required-claim: {written: false}}
    required: true
    pattern: '[^=]+=.*'
    wanted: "`CLAIM=VALUE`"
  --authentication-token-webhook-config-file: {file: webhook-kubeconfig}
  --authentication-token-webhook-version:
    when: [--authentication-token-webhook-config-file]
    required: true
    one_of: [v1, v1beta1]

  # Authorization.
  --authorization-config: {requires: {gate.StructuredAuthorizationConfiguration: true}, file: authorization}
  --authorization-mode --authorization-webhook-config-file --authorization-webhook-version: &authorizers
    {when: [--authorization-config], written: false, hint: list the authorizers in that file instead}
  --authorization-webhook-cache-authorized-ttl --authorization-webhook-cache-unauthorized-ttl: *authorizers
  --authorization-mode.*: {required: true, one_of: [ABAC, AlwaysAllow, AlwaysDeny, Node, RBAC, Webhook], unique: true}
  --authorization-policy-file:
    - {when: {--authorization-mode.*: ABAC}, required: true}
    - {unless: [--authorization-config], requires: {--authorization-mode.*: ABAC}, file: any}
  --authorization-webhook-config-file:
    - {when: {--authorization-mode.*: Webhook}, required: true}
    - {unless: [--authorization-config], requires: {--authorization-mode.*: Webhook}, file: webhook-kubeconfig}
  --authorization-webhook-version: {when: {--authorization-mode.*: Webhook}, required: true, one_of: [v1, v1beta1]}

  # An HTTP probe is anonymous. AlwaysAllow, which is the default mode, turns anonymous requests off.
  --anonymous-auth:
    when: [probe.path]
    one_of: [true]
    hint: the kubelet would keep killing the pod; patch its probes to use tcpSocket
  --authorization-mode:
    - unless: {probe.path: unset, --authorization-config: set, --authentication-config: set}
      required: true
      excludes: {--authorization-mode.*: AlwaysAllow}
      hint: AlwaysAllow, the default, refuses the kubelet's anonymous probes; use Node,RBAC
    - when: [probe.path]
      requires: {--authorization-mode.*: [RBAC, ABAC, Webhook, AlwaysAllow]}
      hint: nothing else admits the kubelet's anonymous probes; use Node,RBAC

  # Admission.
  --admission-control: {excludes: [--enable-admission-plugins, --disable-admission-plugins]}
  --disable-admission-plugins.*:
    none_of: [--enable-admission-plugins.*]
    hint: remove the plugin from one list; ADMISSION_CONTROL sets the enabled plugins
  --enable-admission-plugins.* --admission-control.*: {none_of: [AlwaysDeny], hint: it refuses the API server's own writes too}
  --admission-control-config-file:
    - {file: admission}
    - {when: {--enable-admission-plugins.*: [EventRateLimit, ImagePolicyWebhook]}, required: true}
    - {when: {--admission-control.*: [EventRateLimit, ImagePolicyWebhook]}, required: true}

  # Audit. The options of a backend count only while it is on.
  --audit-policy-file: {file: audit-policy}
  --audit-log-path: {none_of: [/var/log/kubernetes/audit, /var/log/kubernetes/audit/], hint: name a file in that folder}
  --audit-log-mode: {when: [--audit-log-path], required: true, one_of: [batch, blocking, blocking-strict]}
  --audit-log-format: {when: [--audit-log-path], required: true, one_of: [json, legacy]}
  --audit-log-version: {when: [--audit-log-path], required: true, one_of: [audit.k8s.io/v1]}
  --audit-log-maxage --audit-log-maxbackup --audit-log-maxsize: {when: [--audit-log-path], min: 0}
  --audit-log-batch-buffer-size --audit-log-batch-max-size: {when: {--audit-log-path: set, --audit-log-mode: batch}, min: 1}
  --audit-log-batch-throttle-qps --audit-log-batch-throttle-burst:
    when: {--audit-log-path: set, --audit-log-mode: batch, --audit-log-batch-throttle-enable: true}
    above: 0
  --audit-log-truncate-max-event-size: {when: [--audit-log-path], min: 1, max: --audit-log-truncate-max-batch-size}
  --audit-webhook-config-file: {when: [--audit-policy-file], file: webhook-kubeconfig}
  --audit-webhook-mode: {when: [--audit-webhook-config-file], required: true, one_of: [batch, blocking, blocking-strict]}
  --audit-webhook-version:
    - {when: [--audit-webhook-config-file], required: true, one_of: [audit.k8s.io/v1]}
    - {unless: [--audit-webhook-config-file], pattern: '[^/]*/?[^/]*', wanted: "`audit.k8s.io/v1`"}
  --audit-webhook-batch-buffer-size --audit-webhook-batch-max-size:
    when: {--audit-webhook-config-file: set, --audit-webhook-mode: batch}
    min: 1
  --audit-webhook-batch-throttle-qps --audit-webhook-batch-throttle-burst:
    when: {--audit-webhook-config-file: set, --audit-webhook-mode: batch, --audit-webhook-batch-throttle-enable: true}
    above: 0
  --audit-webhook-truncate-max-event-size:
    when: [--audit-webhook-config-file]
    min: 1
    max: --audit-webhook-truncate-max-batch-size

  # Other files.
  --egress-selector-config-file: {file: egress}
  --tracing-config-file: {when: [gate.APIServerTracing], file: tracing}
  --service-account-signing-key-file --oidc-ca-file --token-auth-file --etcd-cafile: {file: any}
  --kubelet-certificate-authority --kubelet-client-certificate --kubelet-client-key: {file: any}
  --proxy-client-cert-file --proxy-client-key-file: {when: [--proxy-client-cert-file, --proxy-client-key-file], file: any}

  # Features.
  --cloud-provider: {until: "1.32", one_of: [external]}
  --peer-ca-file --peer-advertise-ip --peer-advertise-port: {requires: {gate.UnknownVersionInteroperabilityProxy: true}}
  --peer-ca-file: {requires: [--proxy-client-cert-file, --proxy-client-key-file]}
  --coordinated-leadership-renew-deadline:
    above: --coordinated-leadership-retry-period
    below: --coordinated-leadership-lease-duration
  gate.AuthorizeNodeWithSelectors: {requires: {gate.AuthorizeWithSelectors: true}}
  gate.DRAControlPlaneController: {until: "1.31", requires: {gate.DynamicResourceAllocation: true}}
  gate.PodCertificateRequest: {since: "1.34", requires: {gate.AuthorizeNodeWithSelectors: true}}
  gate.ServiceAccountTokenNodeBinding: {requires: {gate.ServiceAccountTokenNodeBindingValidation: true}}
  gate.UnknownVersionInteroperabilityProxy:
    - {until: "1.32", requires: {gate.StorageVersionAPI: true}}
    - {since: "1.35", requires: {gate.APIServerIdentity: true}}
  gate.ClusterTrustBundleProjection: {since: "1.35", requires: {gate.ClusterTrustBundle: true}}
  gate.DRADeviceBindingConditions: {since: "1.35", requires: {gate.DRAResourceClaimDeviceStatus: true}}
  gate.DRADeviceTaintRules: {since: "1.35", requires: {gate.DRADeviceTaints: true}}
  gate.DeclarativeValidationTakeover: {since: "1.35", requires: {gate.DeclarativeValidation: true}}
  gate.GangScheduling: {since: "1.35", requires: {gate.GenericWorkload: true}}
  gate.GracefulNodeShutdownBasedOnPodPriority gate.WindowsGracefulNodeShutdown:
    since: "1.35"
    requires: {gate.GracefulNodeShutdown: true}
  gate.InPlacePodLevelResourcesVerticalScaling:
    since: "1.35"
    requires: {gate.PodLevelResources: true, gate.NodeDeclaredFeatures: true}
  gate.MatchLabelKeysInPodTopologySpreadSelectorMerge: {since: "1.35", requires: {gate.MatchLabelKeysInPodTopologySpread: true}}
  gate.ProcMountType gate.UserNamespacesHostNetworkSupport: {since: "1.35", requires: {gate.UserNamespacesSupport: true}}
  gate.RestartAllContainersOnContainerExits:
    since: "1.35"
    requires: {gate.ContainerRestartRules: true, gate.NodeDeclaredFeatures: true}
  gate.StorageVersionAPI: {since: "1.35", requires: {gate.APIServerIdentity: true}}
