CONTAINER_RUNTIME:
  meaning: The node's container runtime, which decides the default socket. Defaults to containerd.
  values: [containerd, cri-o, docker]
  derive: '{{ KUBERNETES_CONTAINER_RUNTIME | default(value="containerd") }}'
  scope: node
KUBERNETES_CONTAINER_RUNTIME:
  meaning: The runtime, as CoreOS nodes had it. Read only when CONTAINER_RUNTIME is not set.
  values: [containerd, cri-o, docker]
  scope: node
  retired:
    remote: every runtime is remote now; set CONTAINER_RUNTIME if it is not containerd
    rkt: rkt is gone; set CONTAINER_RUNTIME to containerd, which is the default, cri-o or docker
CONTAINER_RUNTIME_ENDPOINT:
  meaning: The runtime's socket. Defaults to the usual one of CONTAINER_RUNTIME.
  type: url
  example: unix:///run/containerd/containerd.sock
  scope: node
  derive: >-
    {% if CONTAINER_RUNTIME == "cri-o" %}unix:///var/run/crio/crio.sock
    {% elif CONTAINER_RUNTIME == "docker" %}unix:///run/cri-dockerd.sock
    {% else %}unix:///run/containerd/containerd.sock{% endif %}
MASTER_SCHEDULABLE:
  meaning: Whether a master registers without its taint, so that ordinary pods may run beside its keys.
  type: boolean
  default: false
MAX_PODS_PER_NODE:
  meaning: The most pods that a node runs.
  type: integer
  min: 1
  max: 2147483647
  default: 110
HAIRPIN_MODE:
  meaning: How a pod reaches itself through a Service.
  values: [hairpin-veth, promiscuous-bridge, none]
  default: hairpin-veth
VOLUME_PLUGIN_DIR:
  meaning: >-
    The folder of FlexVolume drivers, for the kubelet and the controller manager. Defaults to the
    distro's.
  type: path
  example: /var/lib/kubelet/volumeplugins
  derive: "{{ distro.volume_plugin_dir }}"
  refuse:
    rule: read-only-host-path
    when: distro.read_only_usr and (VOLUME_PLUGIN_DIR ~ "/") is starting_with(pat="/usr/")
    because: "{{ VOLUME_PLUGIN_DIR }} cannot be created, since /usr is read-only on this distro"
    hint: choose a writable folder, such as /var/lib/kubelet/volumeplugins
