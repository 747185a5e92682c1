# What a node needs of its host. `boot` checks this before it writes anything.

# The files in which a local resolver lists the name servers that it forwards to. `boot` gives the
# first usable file to the kubelet if the distro's file is missing, or names a resolver on loopback.
# `stub` is the resolver's own address and `stub_file` the file that names it. They identify the
# resolver in a disk image, whose /run is empty.
resolvers:
  - {file: /run/systemd/resolve/resolv.conf, stub: 127.0.0.53, stub_file: /run/systemd/resolve/stub-resolv.conf}
  - {file: /run/NetworkManager/no-stub-resolv.conf}
  - {file: /run/dnsmasq/resolv.conf}
  - {file: /etc/resolv.conf}

# Each entry says who needs something (`for`), what is needed, and how to fix its absence (`hint`).
# An entry applies if its `when` holds, from the kubelet's release `since` on, and unless the kubelet
# has the flag or the field in `unless_kubelet_turns_off` set to false.
needs:
  - for: Kubernetes
    kernel: "3.10"
    hint: upgrade the kernel
  - for: kube-proxy's nftables mode
    when: KUBE_PROXY_MODE == "nftables" and not KUBE_PROXY_DISABLE
    kernel: "5.13"
    hint: set KUBE_PROXY_MODE=iptables, or upgrade the kernel

  # containerd 1.6 is the first with version 1 of the runtime interface. The later limit is from
  # containerd's table of supported releases.
  - for: the kubelet
    when: &containerd CONTAINER_RUNTIME not in ["cri-o", "docker"]
    program: {containerd: "1.6"}
    hint: upgrade containerd
  - for: a kubelet of 1.36 or later
    since: "1.36"
    when: *containerd
    program: {containerd: "2.2"}
    hint: upgrade containerd, or stay with Kubernetes 1.35
  - for: the kubelet
    when: CONTAINER_RUNTIME == "cri-o"
    program: {crio: "1.26"}
    hint: install the CRI-O release that matches Kubernetes

  - for: a kubelet of 1.35 or later
    since: "1.35"
    cgroups: 2
    unless_kubelet_turns_off: {flag: fail-cgroupv1, field: failCgroupV1}
    hint: >-
      start the machine with the kernel argument systemd.unified_cgroup_hierarchy=1; or keep cgroup v1 for now, with
      --fail-cgroupv1=false in KUBELET_ARGS
  - for: a kubelet with failSwapOn
    swap: false
    unless_kubelet_turns_off: {flag: fail-swap-on, field: failSwapOn}
    hint: set KUBELET_FAIL_SWAP_ON=false; or run `swapoff -a`, and take the swap out of /etc/fstab

  - for: flannel
    when: ENABLE_FLANNEL or "flannel" in ENABLED_ADDONS | default(value=[])
    cni_plugins: [bridge, host-local, loopback, portmap]
    hint: build the bundle with `--pull-programs`, or with `--binary cni=FOLDER`, where FOLDER has the plugins of the CNI project

  - for: the cluster's DNS
    when: ENABLE_CLUSTER_DNS and not DNS_UPSTREAM_NAMESERVERS
    name_servers: true
    hint: set DNS_UPSTREAM_NAMESERVERS, or set KUBELET_RESOLV_CONF to a file that lists the network's name servers
