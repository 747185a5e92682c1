KUBELET_ARGS:
  group: lifecycle
  meaning: Flags for the kubelet's unit, merged by name. A flag wins over the configuration.
  type: flags
  scope: node
  aliases: [KUBELET_EXTRA_ARGS, KUBELET_TEST_ARGS]
  retired:
    --config: &owned kubekiln owns that path; patch manifests/files/kubelet-config to change a field
    --client-ca-file: *owned
    --pod-manifest-path: *owned
    --kubeconfig: &identity kubekiln owns the paths of the kubelet's credentials
    --bootstrap-kubeconfig: *identity
    --cert-dir: *identity
    --hostname-override: set NODE_NAME, which the certificates follow too
    --volume-plugin-dir: set VOLUME_PLUGIN_DIR, which the controller manager follows too
    --cloud-provider=gce: &gce only GCE has that
    --experimental-check-node-capabilities-before-mount: *gce
    --experimental-mounter-path: *gce
    --image-credential-provider-bin-dir=/home/kubernetes/: *gce
    --image-credential-provider-config=/etc/srv/kubernetes/: *gce
    --cni-bin-dir: &runtime the container runtime does that now
    --container-runtime: *runtime
    --image-pull-progress-deadline: *runtime
    --network-plugin: *runtime
    --non-masquerade-cidr: *runtime
    --experimental-kernel-memcg-notification: it is --kernel-memcg-notification now
  warn:
    - when: KUBEKILN_PATH and "--cloud-provider=external" in KUBELET_ARGS and not CLOUD_PROVIDER_FLAG
      because: with --cloud-provider=external, the node takes no pods until a cloud controller manager has seen it
      hint: remove the flag; or, if you run one, set CLOUD_PROVIDER_FLAG
    - when: >-
        KUBEKILN_PATH and KUBERNETES_MASTER and not MASTER_SCHEDULABLE and "--register-with-taints" in KUBELET_ARGS
        and "control-plane" not in KUBELET_ARGS
      because: --register-with-taints takes the place of the master's own taint
      hint: use NODE_TAINTS, which adds to it
    - when: KUBEKILN_PATH and "--node-ip" in KUBELET_ARGS and NODE_IP not in KUBELET_ARGS
      because: the pods and certificates use NODE_IP, {{ NODE_IP }}, and not --node-ip
      hint: set NODE_IP; the flag is needed only for an address of the second family
MASTER_SCHEDULABLE:
  group: lifecycle
  meaning: Whether a master registers without its taint, so that ordinary pods may run beside its keys.
  type: boolean
  default: false
NODE_LABELS:
  group: lifecycle
  meaning: The labels that the node registers with.
  type: map of text
  example: example.com/rack=4
  scope: node
NODE_TAINTS:
  group: lifecycle
  meaning: The taints that the node registers with, as KEY=VALUE:EFFECT or KEY:EFFECT.
  type: list of text
  example: dedicated=gpu:NoSchedule
  scope: node
  refuse:
    when: >-
      false in [taint | split(pat=":") | last in ["NoSchedule", "PreferNoSchedule", "NoExecute"] and ":" in taint
      for taint in NODE_TAINTS]
    because: a taint has no effect at its end
    hint: end each in :NoSchedule, :PreferNoSchedule or :NoExecute
KUBELET_SHUTDOWN_GRACE_PERIOD:
  group: lifecycle
  meaning: How long a shutdown of the machine waits for its pods.
  type: duration
  example: 30s
  refuse:
    when: true in [unit in KUBELET_SHUTDOWN_GRACE_PERIOD for unit in ["ms", "us", "µs", "ns"]]
    because: the kubelet counts it in seconds
    hint: write it as in 30s

MAX_PODS_PER_NODE:
  group: resources
  meaning: The most pods that a node runs.
  type: integer
  min: 1
  max: 2147483647
  default: 110
KUBELET_KUBE_RESERVED:
  group: resources
  meaning: What is kept from pods for the kubelet and the runtime.
  type: map of quantity
  example: cpu=100m,memory=512Mi
  scope: node
  refuse:
    when: false in [name in ["cpu", "memory", "ephemeral-storage", "pid"] for name in KUBELET_KUBE_RESERVED | keys]
    because: it names something that cannot be reserved
    hint: the choices are cpu, memory, ephemeral-storage and pid
KUBELET_SYSTEM_RESERVED:
  group: resources
  meaning: What is kept from pods for the rest of the system.
  type: map of quantity
  example: cpu=100m,memory=512Mi
  scope: node
  refuse:
    when: false in [name in ["cpu", "memory", "ephemeral-storage", "pid"] for name in KUBELET_SYSTEM_RESERVED | keys]
    because: it names something that cannot be reserved
    hint: the choices are cpu, memory, ephemeral-storage and pid
EVICTION_HARD:
  group: resources
  meaning: The thresholds at which pods are evicted. A signal that is not named keeps the kubelet's default, and 0% turns one off.
  type: list of text
  example: memory.available<100Mi,nodefs.available<10%
  scope: node
  refuse:
    when: >-
      false in ["<" in threshold and threshold | split(pat="<") | first in ["memory.available", "pid.available",
      "allocatableMemory.available", "nodefs.available", "nodefs.inodesFree", "imagefs.available", "imagefs.inodesFree",
      "containerfs.available", "containerfs.inodesFree"] for threshold in EVICTION_HARD]
    because: a threshold is not SIGNAL<AMOUNT
    hint: the signals are memory.available, pid.available, and available or inodesFree of nodefs, imagefs or containerfs
EVICTION_THRESHOLDS:
  group: resources
  meaning: For templates, EVICTION_HARD with the kubelet's defaults for the other signals. Leave it to kubekiln.
  type: list of text
  scope: node
  example: memory.available<100Mi
  # The kubelet drops all of its defaults as soon as it is given one threshold.
  derive: >-
    {% set given = EVICTION_HARD | default(value=[]) %}
    {% set named = [threshold | split(pat="<") | first for threshold in given] %}
    {% set defaults = ["memory.available<100Mi", "nodefs.available<10%", "nodefs.inodesFree<5%",
    "imagefs.available<15%", "imagefs.inodesFree<5%"] %}
    {{ given }}, {{ [threshold for threshold in defaults if threshold | split(pat="<") | first not in named] }}
KUBELET_IMAGE_GC_THRESHOLD:
  group: resources
  meaning: The percentage of the disk at which unused images go, until 5% less is in use. 100 keeps them all.
  type: integer
  min: 5
  max: 100
  example: 85
  scope: node
KUBELET_POD_PIDS_LIMIT:
  group: resources
  meaning: The most processes that a pod may have.
  type: integer
  min: 1
  example: 4096
KUBELET_FAIL_SWAP_ON:
  group: resources
  meaning: Whether the kubelet refuses a machine that has swap, as it does unless this is false.
  type: boolean
  scope: node

KUBELET_SERVER_TLS_BOOTSTRAP:
  group: security
  meaning: Whether kubelets ask the cluster for a serving certificate, in place of a self-signed one.
  type: boolean
  default: false
  warn:
    when: KUBERNETES_MASTER and KUBELET_SERVER_TLS_BOOTSTRAP
    because: logs and exec fail until each kubelet's request is approved, which Kubernetes does not do itself
    hint: run an approver as an addon, or use `kubectl certificate approve`
    rule: unapproved-certificates
KUBELET_SECCOMP_DEFAULT:
  group: security
  meaning: Whether pods that name no seccomp profile get the runtime's.
  type: boolean
  default: false
KUBELET_ALLOWED_UNSAFE_SYSCTLS:
  group: security
  meaning: Further sysctls that pods may set.
  type: list of text
  example: net.core.somaxconn
  scope: node
  refuse:
    when: >-
      false in [name | replace(from="/", to=".") | split(pat=".") | first in ["net", "kernel", "fs"]
      for name in KUBELET_ALLOWED_UNSAFE_SYSCTLS]
    because: a pod has no copy of its own of such a sysctl
    hint: name only those under net, fs.mqueue, kernel.shm, kernel.msg and kernel.sem

HAIRPIN_MODE:
  group: network
  meaning: How a pod reaches itself through a Service.
  values: [hairpin-veth, promiscuous-bridge, none]
  default: hairpin-veth
KUBELET_RESOLV_CONF:
  group: network
  meaning: The file that names the resolvers for pods, in place of the distro's.
  type: path
  example: /etc/resolv.conf
  scope: node

CONTAINER_RUNTIME:
  group: runtime
  meaning: The node's container runtime. Defaults to containerd; clear-containers is that with the sandbox kata.
  values: [containerd, cri-o, docker, clear-containers]
  derive: '{{ KUBERNETES_CONTAINER_RUNTIME | default(value="containerd") }}'
  scope: node
KUBERNETES_CONTAINER_RUNTIME:
  group: runtime
  meaning: The runtime, as CoreOS nodes had it. Read only when CONTAINER_RUNTIME is not set.
  values: [containerd, cri-o, docker, clear-containers]
  scope: node
  retired:
    remote: every runtime is remote now; set CONTAINER_RUNTIME if it is not containerd
    rkt: rkt is gone; set CONTAINER_RUNTIME to containerd, which is the default, cri-o or docker
CONTAINER_RUNTIME_ENDPOINT:
  group: runtime
  meaning: The runtime's socket. Defaults to the usual one of CONTAINER_RUNTIME.
  type: url
  example: unix:///run/containerd/containerd.sock
  scope: node
  derive: >-
    {% if CONTAINER_RUNTIME == "cri-o" %}unix:///var/run/crio/crio.sock
    {% elif CONTAINER_RUNTIME == "docker" %}unix:///run/cri-dockerd.sock
    {% else %}unix:///run/containerd/containerd.sock{% endif %}
CONTAINER_RUNTIME_UNIT:
  group: runtime
  meaning: The unit that must start before the kubelet. Defaults to the usual one of CONTAINER_RUNTIME.
  scope: node
  derive: >-
    {% if CONTAINER_RUNTIME == "cri-o" %}crio{% elif CONTAINER_RUNTIME == "docker" %}cri-docker{% else %}containerd{% endif %}.service
KUBELET_CGROUP_DRIVER:
  group: runtime
  meaning: The cgroup driver, in place of the distro's. With Docker, boot takes Docker's.
  values: [systemd, cgroupfs]
  scope: node
KUBELET_CONTAINER_LOG_MAX_SIZE:
  group: runtime
  meaning: The size at which a container's log is rotated.
  type: quantity
  example: 50Mi
VOLUME_PLUGIN_DIR:
  group: runtime
  meaning: >-
    The folder of FlexVolume drivers, for the kubelet and the controller manager. Defaults to the
    distro's.
  type: path
  example: /var/lib/kubelet/volumeplugins
  derive: >-
    {% if HOST_READ_ONLY_USR and distro.volume_plugin_dir is starting_with(pat="/usr/") %}/var/lib/kubelet/volumeplugins
    {% else %}{{ distro.volume_plugin_dir }}{% endif %}
  refuse:
    rule: read-only-host-path
    when: distro.read_only_usr and (VOLUME_PLUGIN_DIR ~ "/") is starting_with(pat="/usr/")
    because: "{{ VOLUME_PLUGIN_DIR }} cannot be created, since /usr is read-only on this distro"
    hint: choose a writable folder, such as /var/lib/kubelet/volumeplugins

ENABLE_MASTER_DEBUGGING_HANDLERS:
  group: server
  meaning: Whether the kubelet of a master serves logs, exec and port-forward, which lead to its keys.
  type: boolean
  default: true
KUBELET_BIND_ADDRESS:
  group: server
  meaning: The one address that the kubelet serves on, in place of all.
  type: ip
  scope: node
KUBELET_PORT:
  group: server
  meaning: The kubelet's port, in place of 10250.
  type: port
  example: 10250
