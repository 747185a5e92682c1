KUBE_PROXY_MODE:
  meaning: kube-proxy's proxy mode. The default depends on the distro.
  values: [iptables, ipvs, nftables]
  derive: "{{ distro.proxy_mode }}"
  warn:
    when: KUBE_PROXY_MODE == "ipvs" and KUBERNETES_VERSION is at_least(version="1.35")
    because: ipvs is deprecated from Kubernetes 1.35 on
    hint: move to nftables
KUBE_PROXY_DAEMONSET:
  meaning: Whether kube-proxy is an addon rather than a static pod.
  type: boolean
  default: false
KUBE_PROXY_DISABLE:
  meaning: Omits kube-proxy, for a pod network that replaces it.
  type: boolean
  default: false
KUBEPROXY_EXTRA_ARGS:
  meaning: Flags for kube-proxy, merged by name.
  type: flags
  aliases: [KUBEPROXY_TEST_ARGS, KUBE_PROXY_EXTRA_ARGS]
KUBEPROXY_TEST_LOG_LEVEL:
  meaning: kube-proxy's log level, written as a flag such as --v=2.
  type: flags
DETECT_LOCAL_MODE:
  meaning: How kube-proxy detects traffic from local pods.
  values: [ClusterCIDR, NodeCIDR, BridgeInterface, InterfaceNamePrefix]
KUBE_PROXY_CPU_REQUEST:
  meaning: The CPU request of kube-proxy.
  type: quantity
  default: 100m
KUBE_PROXY_MEMORY_REQUEST:
  meaning: The memory request of kube-proxy.
  type: quantity
  default: 50Mi
CUSTOM_KUBE_PROXY_YAML:
  meaning: Ignored, with a warning. Customize kube-proxy in a catalog of your own instead.
  warn:
    when: "true"
    because: this is ignored
    hint: put your manifest or a patch in addons/kube-proxy/ of a catalog, and pass it with --catalog
