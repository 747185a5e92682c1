HOST_DISTRO:
  meaning: The node's distro, unless --distro is given. `boot` detects it from os-release.
  example: flatcar
  scope: node
HOST_READ_ONLY_USR:
  meaning: Whether /usr is read-only, regardless of the distro. `boot` detects this.
  type: boolean
  default: false
  scope: node
HOST_KVM:
  meaning: Whether the node can run virtual machines. `boot` detects this if SANDBOX_RUNTIMES is set.
  type: boolean
  scope: node
KUBE_BIN_DIR:
  meaning: >-
    Where `boot` installs a bundle's programs. Defaults to the distro's folder, or to /opt/bin if that is
    read-only.
  type: path
  example: /opt/bin
  scope: node
  derive: >-
    {% if distro.read_only_usr and distro.bin_dir is starting_with(pat="/usr/") and "/usr/local" not in distro.writable_dirs %}/opt/bin
    {% else %}{{ distro.bin_dir }}{% endif %}
CNI_BIN_DIR:
  meaning: >-
    Where the runtime looks for CNI plugins, and where `boot` installs a bundle's (its programs under cni). Defaults
    to the distro's folder. With containerd, `boot` also finds the plugins that a package installed.
  type: path
  example: /opt/cni/bin
  scope: node
  derive: "{{ distro.cni_bin_dir }}"
KUBELET_PATH:
  meaning: >-
    The path of the kubelet binary. Defaults to kubelet in KUBE_BIN_DIR. `boot` also finds a kubelet that a
    package installed.
  type: path
  example: /usr/bin/kubelet
  scope: node
  derive: "{{ KUBE_BIN_DIR }}/kubelet"
KUBEKILN_PATH:
  meaning: >-
    The kubekiln binary that kubekiln's own systemd units run. Those units are rendered only if this is set.
    `boot` sets it to the bundle's binary, or else to its own path.
  type: path
  example: /opt/bin/kubekiln
  scope: node
