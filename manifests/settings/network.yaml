SERVICE_CLUSTER_IP_RANGE:
  meaning: The address range of Services. Two ranges make a dual-stack cluster; the first is primary.
  type: list of cidr
  default: 10.0.0.0/16
  aliases: PORTAL_NET
  refuse:
    when: >-
      SERVICE_CLUSTER_IP_RANGE | length > 1 and (SERVICE_CLUSTER_IP_RANGE | length > 2
      or (SERVICE_CLUSTER_IP_RANGE[0] is ipv6) == (SERVICE_CLUSTER_IP_RANGE[1] is ipv6))
    because: it has two ranges of the same address family
    hint: give one range, or one IPv4 and one IPv6 range
CLUSTER_IP_RANGE:
  meaning: >-
    The address range of pods. Defaults to 10.244.0.0/16, fd00:10:244::/56 or both, to match the IP families
    of SERVICE_CLUSTER_IP_RANGE. Each node gets a /24 or a /64, or another size if that would not fit the range.
  type: list of cidr
  example: 10.244.0.0/16
  derive: >-
    {% for services in SERVICE_CLUSTER_IP_RANGE %}
    {{ "fd00:10:244::/56" if services is ipv6 else "10.244.0.0/16" }},
    {% endfor %}
  refuse:
    when: >-
      CLUSTER_IP_RANGE | length > 1 and (CLUSTER_IP_RANGE | length > 2
      or (CLUSTER_IP_RANGE[0] is ipv6) == (CLUSTER_IP_RANGE[1] is ipv6))
    because: it has two ranges of the same address family
    hint: give one range, or one IPv4 and one IPv6 range
ALLOCATE_NODE_CIDRS:
  meaning: Whether the controller manager gives each node a part of CLUSTER_IP_RANGE.
  type: boolean
  default: true
  refuse:
    when: not ALLOCATE_NODE_CIDRS and NETWORK_PROVIDER != "kubenet" and "flannel" in ENABLED_ADDONS | default(value=[])
    because: flannel needs a range for each node
    hint: turn it on, or use another pod network
NETWORK_PROVIDER:
  meaning: >-
    kubenet forces ALLOCATE_NODE_CIDRS on, and flannel turns on ENABLE_FLANNEL. No other value installs a pod
    network.
ENABLE_FLANNEL:
  meaning: Whether flannel is the pod network. Each node needs the CNI plugins bridge, host-local, loopback and portmap.
  type: boolean
  derive: '{{ NETWORK_PROVIDER | default(value="") == "flannel" }}'
