HOST_DISTRO:
  meaning: The node's distro, unless --distro is given. `boot` detects it from os-release.
  example: flatcar
  scope: node
HOST_READ_ONLY_USR:
  meaning: Whether /usr is read-only on this machine. `boot` detects this. A distro with the fact `read_only_usr` counts as read-only anyway.
  type: boolean
  default: false
  scope: node
HOST_KVM:
  meaning: Whether the node can run virtual machines. `boot` detects this if SANDBOX_RUNTIMES is set.
  type: boolean
  scope: node
HOST_STUB_RESOLVER:
  meaning: >-
    Whether /etc/resolv.conf names a resolver on loopback. `boot` sets this to false on a host that lacks the stub
    resolver that its distro usually has.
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
NODE_KERNEL_MODULES:
  meaning: >-
    The kernel modules that are loaded before the kubelet starts. Defaults to those that the container runtime,
    kube-proxy, flannel and the sandboxes need.
  type: list of text
  example: overlay,br_netfilter,nf_conntrack
  scope: node
  # Modules that the kernel loads on demand, such as those of iptables, have different names on different kernels.
  derive: >-
    {% set has_flannel = "flannel" in ENABLED_ADDONS | default(value=[]) %}
    overlay,
    {% if has_flannel or not KUBE_PROXY_DISABLE %}br_netfilter, nf_conntrack,{% endif %}
    {% if not KUBE_PROXY_DISABLE %}
    {% if KUBE_PROXY_MODE == "nftables" %}nf_tables,{% elif KUBE_PROXY_MODE == "ipvs" %}ip_vs, ip_vs_rr, ip_set,{% endif %}
    {% endif %}
    {% if has_flannel %}{% if FLANNEL_BACKEND != "host-gw" %}{{ FLANNEL_BACKEND }},{% endif %}{% endif %}
    {% for name in NODE_SANDBOXES | default(value=[]) %}{{ distro.sandboxes[name].modules | default(value=[]) }},{% endfor %}
  refuse:
    when: true in [name | trim_start(pat="-") != name or " " in name or "\n" in name for name in NODE_KERNEL_MODULES]
    because: an item is not a module's name
    hint: separate the names with commas, and put a module's options in /etc/modprobe.d
NODE_EXTRA_KERNEL_MODULES:
  meaning: Kernel modules to load in addition to NODE_KERNEL_MODULES.
  type: list of text
  example: rbd,iscsi_tcp
  scope: node
  refuse:
    when: true in [name | trim_start(pat="-") != name or " " in name or "\n" in name for name in NODE_EXTRA_KERNEL_MODULES]
    because: an item is not a module's name
    hint: separate the names with commas, and put a module's options in /etc/modprobe.d
NODE_SYSCTLS:
  meaning: >-
    The sysctls that are set before the kubelet starts. The defaults turn on IPv4 forwarding, and pass bridged
    traffic through the rules of Services.
  type: map of text
  example: net.ipv4.ip_forward=1
  scope: node
  derive: >-
    {% for pods in CLUSTER_IP_RANGE %}
    {% if pods is not ipv6 %}net.ipv4.ip_forward=1,{% endif %}
    {% if "br_netfilter" in NODE_KERNEL_MODULES %}net.bridge.bridge-nf-call-{{ "ip6tables" if pods is ipv6 else "iptables" }}=1,{% endif %}
    {% endfor %}
NODE_EXTRA_SYSCTLS:
  meaning: Sysctls to set in addition to NODE_SYSCTLS. A value here replaces the value there.
  type: map of text
  example: fs.inotify.max_user_instances=8192,vm.max_map_count=262144
  scope: node
  refuse:
    when: true in ["\n" in name ~ NODE_EXTRA_SYSCTLS[name] for name in NODE_EXTRA_SYSCTLS | keys]
    because: a sysctl contains a line break
    hint: separate the sysctls with commas
NODE_OPEN_PORTS:
  meaning: >-
    The ports that other machines must reach on this node, as PORT/PROTOCOL or FIRST-LAST/PROTOCOL. The default
    follows the node's role and settings.
  type: list of text
  example: 6443/tcp,10250/tcp,8472/udp,30000-32767/tcp
  scope: node
  # The peer port is open on a lone etcd member too, so that a second member can be added.
  derive: >-
    {% if KUBERNETES_MASTER %}
    {{ KUBE_APISERVER_PORT }}/tcp,
    {% if not ETCD_SERVERS %}
    {% set serves_clients = ETCD_LISTEN_CLIENT_IP not in ["127.0.0.1", "::1"] %}
    {{ "2379-2380" if serves_clients else "2380" }}/tcp,
    {% if ENABLE_ETCD_EVENTS %}2382/tcp, {% if serves_clients %}4002/tcp,{% endif %}{% endif %}
    {% endif %}
    {% endif %}
    {{ KUBELET_PORT | default(value=10250) }}/tcp,
    {% if CLOUD_PROVIDER_FLAG and not KUBE_PROXY_DISABLE %}10256/tcp,{% endif %}
    {% if "flannel" in ENABLED_ADDONS | default(value=[]) %}
    {% if FLANNEL_BACKEND == "vxlan" %}8472/udp,{% elif FLANNEL_BACKEND == "wireguard" %}51820-51821/udp,{% endif %}
    {% endif %}
    {% set flags = APISERVER_EXTRA_ARGS | default(value="") | replace(from="_", to="-") %}
    {% set node_ports = "30000-32767" %}
    {% if "--service-node-port-range" in flags %}
    {% set after_flag = flags | split(pat="--service-node-port-range") | last | trim_start(pat="=") | trim %}
    {% set node_ports = after_flag | split(pat=" ") | first | trim(pat="'") | trim(pat='"') %}
    {% if "+" in node_ports %}
    {% set parts = [part | int for part in node_ports | split(pat="+")] %}
    {% set node_ports = parts[0] ~ "-" ~ (parts[0] + parts[1]) %}
    {% endif %}
    {% endif %}
    {{ node_ports }}/tcp, {{ node_ports }}/udp
  refuse:
    when: >-
      false in [port | split(pat="/") | length == 2 and port | split(pat="/") | last in ["tcp", "udp", "sctp"]
      and port | split(pat="-") | length <= 2 for port in NODE_OPEN_PORTS]
      or false in [char in "0123456789-" for char in [port | split(pat="/") | first for port in NODE_OPEN_PORTS] | join(sep="")]
    because: an item is not PORT/PROTOCOL or FIRST-LAST/PROTOCOL
    hint: write each item like 6443/tcp or 30000-32767/udp
