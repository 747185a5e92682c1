APISERVER_EXTRA_ARGS:
  meaning: Flags for the API server, merged by name.
  type: flags
  aliases: [APISERVER_TEST_ARGS, API_SERVER_EXTRA_ARGS]
  warn:
    when: KUBERNETES_MASTER and "--anonymous-auth=false" in APISERVER_EXTRA_ARGS
    because: the probes are anonymous, so they can now test only that the API server's port is open
    hint: instead, limit anonymous requests to /livez and /readyz in APISERVER_AUTHENTICATION_CONFIG
API_SERVER_TEST_LOG_LEVEL:
  meaning: The API server's log level, written as a flag such as --v=2.
  type: flags
  aliases: APISERVER_TEST_LOG_LEVEL
MASTER_ADVERTISE_ADDRESS:
  meaning: The address that this API server publishes to the cluster. Defaults to NODE_IP.
  type: ip
  scope: node
  derive: "{{ NODE_IP }}"
ADMISSION_CONTROL:
  meaning: The admission plugins to enable, in addition to the Kubernetes defaults.
  type: list of text
  default: NodeRestriction
  retired:
    PersistentVolumeLabel: that plugin was removed; CSI drivers set the topology of volumes
    InitialResources: that plugin was removed; use the vertical pod autoscaler
    Initializers: that plugin was removed; use a mutating admission webhook
    PodPreset: that plugin was removed; use a mutating admission webhook
  warn:
    when: KUBERNETES_MASTER and "NodeRestriction" not in ADMISSION_CONTROL
    because: without NodeRestriction, any kubelet can change other nodes and their pods
    hint: add NodeRestriction to the list
RUNTIME_CONFIG:
  meaning: API groups to turn on or off.
  type: list of text
  example: resource.k8s.io/v1beta1=true
SERVICEACCOUNT_ISSUER:
  meaning: The issuer and audience of service account tokens. Defaults to https://kubernetes.io/CLUSTER_NAME.
  derive: https://kubernetes.io/{{ CLUSTER_NAME }}
EXTEND_SERVICEACCOUNT_TOKEN_EXPIRATION:
  meaning: >-
    Whether a pod's service account token lasts a year instead of an hour, for old clients that never read it
    again. `init` turns this off.
  type: boolean
  default: true
ENCRYPTION_PROVIDER_CONFIG:
  meaning: An EncryptionConfiguration, which turns on encryption at rest. `init` generates one.
  type: base64
  secret: true
APISERVER_AUTHENTICATION_CONFIG:
  meaning: The text of an AuthenticationConfiguration, as for OIDC. It cannot be combined with the --oidc flags.
APISERVER_AUTHORIZATION_CONFIG:
  meaning: >-
    The text of an AuthorizationConfiguration, which replaces --authorization-mode. The API server sees all of
    /etc/kubernetes/authorization, so a webhook's kubeconfig can go there.
  refuse:
    when: KUBERNETES_MASTER and ENABLE_LEGACY_ABAC
    because: it replaces the authorizers that ENABLE_LEGACY_ABAC adds to
    hint: turn ENABLE_LEGACY_ABAC off, and grant what is needed with RBAC
APISERVER_ADMISSION_CONFIG:
  meaning: >-
    The text of an AdmissionConfiguration. The API server sees all of /etc/kubernetes/admission, so the files that it
    names can go there.
ENABLE_LEGACY_ABAC:
  meaning: Gives every service account full access, as before RBAC.
  type: boolean
  default: false
  warn:
    when: KUBERNETES_MASTER and ENABLE_LEGACY_ABAC
    because: this gives every pod full control of the cluster
    hint: grant what is needed with RBAC, and turn this off
ENABLE_GARBAGE_COLLECTOR:
  meaning: Whether objects are deleted with their owners. Also passed to the controller manager.
  type: boolean
STORAGE_BACKEND:
  meaning: The API server's storage backend.
  values: [etcd3]
STORAGE_MEDIA_TYPE:
  meaning: How objects are encoded in etcd.
  values: [application/vnd.kubernetes.protobuf, application/json, application/yaml]
KUBE_APISERVER_REQUEST_TIMEOUT:
  meaning: The minimum time that a watch stays open, in seconds.
  type: integer
  min: 1
KUBE_APISERVER_REQUEST_TIMEOUT_SEC:
  meaning: The timeout for requests other than watches, in seconds.
  type: integer
  min: 1
KUBE_APISERVER_LIVENESS_PROBE_INITIAL_DELAY_SEC:
  meaning: The wait before the API server's first liveness probe, in seconds.
  type: integer
  min: 0
  default: 15
KUBE_APISERVER_HEALTHCHECK_ON_HOST_IP:
  meaning: Whether the API server's probes go to the advertised address rather than to loopback.
  type: boolean
  default: false
KUBE_APISERVER_CPU_REQUEST:
  meaning: The API server's CPU request.
  type: quantity
  default: 250m
KUBE_APISERVER_GODEBUG:
  meaning: GODEBUG in the API server's environment.
PREPARE_KONNECTIVITY_SERVICE:
  meaning: Mounts /etc/kubernetes/konnectivity-server, for the socket of a Konnectivity server.
  type: boolean
  default: false
EGRESS_VIA_KONNECTIVITY:
  meaning: Sends the API server's traffic to nodes and pods through the Konnectivity server's socket.
  type: boolean
  default: false
  warn:
    when: KUBERNETES_MASTER and EGRESS_VIA_KONNECTIVITY
    because: logs, exec and webhooks now need a Konnectivity server, which the built-in catalog lacks
    hint: add the server and its agents in a catalog of your own, or turn this off
KUBE_API_SERVER_RUNASUSER:
  meaning: >-
    The user that the API server runs as, instead of root. This user must be able to read the API server's
    files.
  type: integer
  min: 0
  example: 2004
  warn:
    when: KUBERNETES_MASTER and KUBE_API_SERVER_RUNASUSER
    because: the pod will not start while its files in /etc/kubernetes and its audit log are accessible only to root
    hint: make this user their owner, or unset this setting
KUBE_API_SERVER_RUNASGROUP:
  meaning: The group that the API server runs as.
  type: integer
  min: 0
  example: 2004
