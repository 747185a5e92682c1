KUBELET_ARGS:
  group: lifecycle
  meaning: Flags for the kubelet's unit, merged by name. Flags override the kubelet's configuration file.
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
    --hostname-override: set NODE_NAME, which the certificates also use
    --volume-plugin-dir: set VOLUME_PLUGIN_DIR, which the controller manager also uses
    --cloud-provider=gce: &gce it applies only to GCE
    --experimental-check-node-capabilities-before-mount: *gce
    --experimental-mounter-path: *gce
    --image-credential-provider-bin-dir=/home/kubernetes/: *gce
    --image-credential-provider-config=/etc/srv/kubernetes/: *gce
    --cni-bin-dir: &runtime the container runtime does that now
    --container-runtime: *runtime
    --image-pull-progress-deadline: *runtime
    --network-plugin: *runtime
    --non-masquerade-cidr: *runtime
    --experimental-kernel-memcg-notification: it was renamed to --kernel-memcg-notification
  warn:
    - when: KUBEKILN_PATH and "--cloud-provider=external" in KUBELET_ARGS and not CLOUD_PROVIDER_FLAG
      because: with --cloud-provider=external, no pods are scheduled on the node until a cloud controller manager initializes it
      hint: remove the flag, or set CLOUD_PROVIDER_FLAG if you run a cloud controller manager
    - when: >-
        KUBEKILN_PATH and KUBERNETES_MASTER and not MASTER_SCHEDULABLE and "--register-with-taints" in KUBELET_ARGS
        and "control-plane" not in KUBELET_ARGS
      because: --register-with-taints replaces the master's own taint
      hint: use NODE_TAINTS, which keeps that taint
    - when: KUBEKILN_PATH and "--node-ip" in KUBELET_ARGS and NODE_IP not in KUBELET_ARGS
      because: the pods and certificates use NODE_IP, {{ NODE_IP }}, and not --node-ip
      hint: set NODE_IP; the flag is needed only for the second address of a dual-stack node
MASTER_SCHEDULABLE:
  group: lifecycle
  meaning: >-
    Whether a master registers without its taint. Ordinary pods can then run on the node that holds the
    cluster's keys.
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
    because: a taint does not end in a valid effect
    hint: end each taint in :NoSchedule, :PreferNoSchedule or :NoExecute
KUBELET_SHUTDOWN_GRACE_PERIOD:
  group: lifecycle
  meaning: How long the node delays a shutdown so that its pods can terminate.
  type: duration
  example: 30s
  refuse:
    when: true in [unit in KUBELET_SHUTDOWN_GRACE_PERIOD for unit in ["ms", "us", "µs", "ns"]]
    because: the kubelet counts this period in seconds, not in smaller units
    hint: use a value such as 30s

MAX_PODS_PER_NODE:
  group: resources
  meaning: The maximum number of pods on a node.
  type: integer
  min: 1
  max: 2147483647
  default: 110
KUBELET_KUBE_RESERVED:
  group: resources
  meaning: The resources that are reserved for the kubelet and the container runtime.
  type: map of quantity
  example: cpu=100m,memory=512Mi
  scope: node
  refuse:
    when: false in [name in ["cpu", "memory", "ephemeral-storage", "pid"] for name in KUBELET_KUBE_RESERVED | keys]
    because: it names a resource that cannot be reserved
    hint: the choices are cpu, memory, ephemeral-storage and pid
KUBELET_SYSTEM_RESERVED:
  group: resources
  meaning: The resources that are reserved for the operating system and its daemons.
  type: map of quantity
  example: cpu=100m,memory=512Mi
  scope: node
  refuse:
    when: false in [name in ["cpu", "memory", "ephemeral-storage", "pid"] for name in KUBELET_SYSTEM_RESERVED | keys]
    because: it names a resource that cannot be reserved
    hint: the choices are cpu, memory, ephemeral-storage and pid
EVICTION_HARD:
  group: resources
  meaning: >-
    The thresholds at which pods are evicted. Signals that are not listed keep the kubelet's default, and 0%
    turns a signal off.
  type: list of text
  example: memory.available<100Mi,nodefs.available<10%
  scope: node
  refuse:
    when: >-
      false in ["<" in threshold and threshold | split(pat="<") | first in ["memory.available", "pid.available",
      "allocatableMemory.available", "nodefs.available", "nodefs.inodesFree", "imagefs.available", "imagefs.inodesFree",
      "containerfs.available", "containerfs.inodesFree"] for threshold in EVICTION_HARD]
    because: a threshold is not SIGNAL<AMOUNT with a known signal
    hint: the signals are memory.available, pid.available, and available or inodesFree of nodefs, imagefs or containerfs
EVICTION_THRESHOLDS:
  group: resources
  meaning: >-
    EVICTION_HARD plus the kubelet's defaults for the other signals, for templates to read. kubekiln computes
    this, so do not set it.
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
  meaning: >-
    The disk usage, in percent, at which the kubelet deletes unused images. It stops 5 points lower. 100 keeps
    all images.
  type: integer
  min: 5
  max: 100
  example: 85
  scope: node
KUBELET_POD_PIDS_LIMIT:
  group: resources
  meaning: The maximum number of processes in a pod.
  type: integer
  min: 1
  example: 4096
KUBELET_FAIL_SWAP_ON:
  group: resources
  meaning: Whether the kubelet refuses to start on a machine that has swap.
  type: boolean
  default: false
  scope: node

KUBELET_SERVER_TLS_BOOTSTRAP:
  group: security
  meaning: Whether kubelets request a serving certificate from the cluster, instead of using a self-signed certificate.
  type: boolean
  default: false
  warn:
    when: KUBERNETES_MASTER and KUBELET_SERVER_TLS_BOOTSTRAP
    because: logs and exec fail until each kubelet's certificate request is approved, which Kubernetes does not do itself
    hint: run an approver as an addon, or use `kubectl certificate approve`
    rule: unapproved-certificates
KUBELET_SECCOMP_DEFAULT:
  group: security
  meaning: Whether pods without a seccomp profile get the container runtime's default profile.
  type: boolean
  default: false
KUBELET_ALLOWED_UNSAFE_SYSCTLS:
  group: security
  meaning: The unsafe sysctls that pods may set.
  type: list of text
  example: net.core.somaxconn
  scope: node
  refuse:
    when: >-
      false in [name | replace(from="/", to=".") | split(pat=".") | first in ["net", "kernel", "fs"]
      for name in KUBELET_ALLOWED_UNSAFE_SYSCTLS]
    because: one of these sysctls is not namespaced, so a pod cannot set it
    hint: list only sysctls under net, fs.mqueue, kernel.shm, kernel.msg and kernel.sem

HAIRPIN_MODE:
  group: network
  meaning: How a pod reaches itself through a Service.
  values: [hairpin-veth, promiscuous-bridge, none]
  default: hairpin-veth
KUBELET_RESOLV_CONF:
  group: network
  meaning: >-
    The resolv.conf file that the kubelet uses for pods. The default depends on the distro. `boot` finds another file
    if that one is missing, or names a resolver on loopback.
  type: path
  example: /etc/resolv.conf
  scope: node

CONTAINER_RUNTIME:
  group: runtime
  meaning: >-
    The node's container runtime. Defaults to containerd. clear-containers means containerd with the kata
    sandbox.
  values: [containerd, cri-o, docker, clear-containers]
  derive: '{{ KUBERNETES_CONTAINER_RUNTIME | default(value="containerd") }}'
  scope: node
KUBERNETES_CONTAINER_RUNTIME:
  group: runtime
  meaning: The key that CoreOS nodes used for the container runtime. Read only when CONTAINER_RUNTIME is not set.
  values: [containerd, cri-o, docker, clear-containers]
  scope: node
  retired:
    remote: every runtime is remote now; set CONTAINER_RUNTIME if it is not containerd
    rkt: rkt is gone; set CONTAINER_RUNTIME to containerd (the default), cri-o or docker
CONTAINER_RUNTIME_ENDPOINT:
  group: runtime
  meaning: The container runtime's socket. Defaults to the standard socket of CONTAINER_RUNTIME.
  type: url
  example: unix:///run/containerd/containerd.sock
  scope: node
  derive: >-
    {% if CONTAINER_RUNTIME == "cri-o" %}unix:///var/run/crio/crio.sock
    {% elif CONTAINER_RUNTIME == "docker" %}unix:///run/cri-dockerd.sock
    {% else %}unix:///run/containerd/containerd.sock{% endif %}
CONTAINER_RUNTIME_UNIT:
  group: runtime
  meaning: The systemd unit that must start before the kubelet. Defaults to the standard unit of CONTAINER_RUNTIME.
  scope: node
  derive: >-
    {% if CONTAINER_RUNTIME == "cri-o" %}crio{% elif CONTAINER_RUNTIME == "docker" %}cri-docker{% else %}containerd{% endif %}.service
KUBELET_CGROUP_DRIVER:
  group: runtime
  meaning: >-
    The cgroup driver. The default depends on the distro. With Docker, `boot` detects the driver that Docker
    uses.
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
    The folder of FlexVolume drivers, for the kubelet and the controller manager. The default depends on the
    distro.
  type: path
  example: /var/lib/kubelet/volumeplugins
  derive: >-
    {% if HOST_READ_ONLY_USR and distro.volume_plugin_dir is starting_with(pat="/usr/") %}/var/lib/kubelet/volumeplugins
    {% else %}{{ distro.volume_plugin_dir }}{% endif %}
  refuse:
    rule: read-only-host-path
    when: distro.read_only_usr and (VOLUME_PLUGIN_DIR ~ "/") is starting_with(pat="/usr/")
    because: "{{ VOLUME_PLUGIN_DIR }} cannot be created, since /usr is read-only on this distro"
    hint: >-
      set VOLUME_PLUGIN_DIR, or the fact `volume_plugin_dir` in the distro's distro.yaml, to a writable folder
      such as /var/lib/kubelet/volumeplugins

ENABLE_MASTER_DEBUGGING_HANDLERS:
  group: server
  meaning: Whether a master's kubelet serves logs, exec and port-forward. These can give access to the master's keys.
  type: boolean
  default: true
KUBELET_BIND_ADDRESS:
  group: server
  meaning: The address that the kubelet listens on. If unset, it listens on all addresses.
  type: ip
  scope: node
KUBELET_PORT:
  group: server
  meaning: The kubelet's port. If unset, the kubelet uses 10250.
  type: port
  example: 10250
