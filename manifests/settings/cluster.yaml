KUBERNETES_VERSION:
  meaning: The Kubernetes version to run. Defaults to KUBELET_VERSION. A bundle supplies the version it was built for.
  type: version
  required: true
  derive: '{{ KUBELET_VERSION | default(value="") }}'
KUBELET_VERSION:
  meaning: >-
    GKE's key for the Kubernetes version, and the default for KUBERNETES_VERSION. `boot` also takes it as the
    kubelet's version if the kubelet does not report one.
  type: version
KUBERNETES_MASTER:
  meaning: Whether this node is a master. A master runs the control plane and holds the addon manifests.
  type: boolean
  default: false
  scope: node
NODE_NAME:
  meaning: This node's name.
  type: dns-name
  required: true
  example: master-1
  scope: node
NODE_IP:
  meaning: The address at which other nodes reach this node. On a master, defaults to its address in MASTERS.
  derive: '{% if MASTERS %}{% if MASTER_ENTRY %}{{ MASTERS | get(key=MASTER_ENTRY, default="") }}{% endif %}{% endif %}'
  type: ip
  required: true
  scope: node
  refuse:
    when: NODE_IP in ["0.0.0.0", "::"]
    because: other nodes cannot reach {{ NODE_IP }}
    hint: give one of this node's own addresses
KUBERNETES_MASTER_NAME:
  meaning: >-
    The host name or address of the API server. With several masters, use your load balancer or DNS record. On
    a master, defaults to the advertised address.
  type: host
  required: true
  derive: "{% if KUBERNETES_MASTER %}{{ MASTER_ADVERTISE_ADDRESS }}{% endif %}"
MASTERS:
  meaning: The name and address of each master that a highly available control plane starts with.
  type: map of ip
  example: master-1=192.0.2.10,master-2=192.0.2.11,master-3=192.0.2.12
  refuse:
    - when: MASTERS | values | unique | length != MASTERS | length
      because: two masters have the same address
      hint: give each master its own address
    - when: MASTERS | length > 1 and true in [ip in ["127.0.0.1", "::1", "0.0.0.0", "::"] for ip in MASTERS | values]
      because: the other masters cannot reach one of these addresses
      hint: use addresses that the other masters can reach, not loopback or 0.0.0.0
    - when: INITIAL_ETCD_CLUSTER
      because: INITIAL_ETCD_CLUSTER is also set, and both list the etcd members
      hint: set only one of MASTERS and INITIAL_ETCD_CLUSTER
MASTER_ENTRY:
  meaning: >-
    This master's name in MASTERS. Defaults to NODE_NAME, or else to the one name there that differs only by a
    domain, as `m1` does from `m1.example.internal`.
  type: host
  scope: node
  derive: >-
    {% if MASTERS %}{% if NODE_NAME in MASTERS %}{{ NODE_NAME }}{% elif KUBERNETES_MASTER %}
    {% set short = NODE_NAME | split(pat=".") | first %}
    {% set alike = [name for name in MASTERS | keys if name == short or name | split(pat=".") | first == NODE_NAME] %}
    {% if alike | length == 1 %}{{ alike | first }}{% endif %}
    {% endif %}{% endif %}
SERVICE_MANAGER:
  meaning: >-
    Whether etcd and the control plane run as static pods or as systemd units. Units need their binaries in
    KUBE_BIN_DIR.
  values: [static-pod, systemd]
  default: static-pod
KUBE_APISERVER_PORT:
  meaning: The API server's port.
  type: port
  default: 443
INSTANCE_PREFIX:
  meaning: The controller manager's --cluster-name.
  default: kubernetes
CLUSTER_NAME:
  meaning: The cluster's name in the default token issuer. Defaults to INSTANCE_PREFIX.
  derive: "{{ INSTANCE_PREFIX }}"
NUM_NODES:
  meaning: >-
    The number of nodes in the cluster. Above 500, and again above 3000, the API server allows more concurrent
    requests.
  type: integer
  min: 0
  default: 3
  aliases: NUM_MINIONS
FEATURE_GATES:
  meaning: Feature gates for the control plane, kube-proxy and the kubelet.
  type: map of boolean
  example: InPlacePodVerticalScaling=true,UserNamespacesSupport=false
KUBE_EMULATED_VERSION:
  meaning: An older minor release for the control plane to emulate, such as 1.33.
TLS_CIPHER_SUITES:
  meaning: The cipher suites that the control plane and the kubelet accept.
  type: list of text
  example: TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
CLOUD_PROVIDER_FLAG:
  meaning: Set to external if you run a cloud controller manager, which then runs the cloud-specific controllers.
  values: [external]
KUBE_PKI_READERS_GROUP:
  meaning: A supplemental group for the control plane's pods, through which they can read the private keys.
  type: integer
  min: 0
  example: 2005
ADDONS:
  meaning: Addons to turn on, in addition to those that other settings turn on.
  type: list of text
ENABLED_ADDONS:
  meaning: All addons that are on, for templates to read. kubekiln computes this, so do not set it.
  type: list of text
KUBEKILN_ALLOW:
  meaning: The rules to silence, as with --allow.
  type: list of text
  example: even-etcd-members
