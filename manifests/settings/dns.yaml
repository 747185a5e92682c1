ENABLE_CLUSTER_DNS:
  meaning: Whether the cluster has a DNS addon, and the kubelet points pods at it.
  type: boolean
  default: true
CLUSTER_DNS_CORE_DNS:
  meaning: Whether the DNS addon is CoreDNS rather than kube-dns.
  type: boolean
  default: false
DNS_SERVER_IP:
  meaning: The address of the DNS Service. Defaults to the tenth of the service range.
  type: ip
  example: 10.96.0.10
  derive: "{{ SERVICE_CLUSTER_IP_RANGE[0] | nth_address(n=10) }}"
  # A worker's kube-env need not give the service range, so only a master can be sure.
  refuse:
    - rule: dns-address
      when: KUBERNETES_MASTER and DNS_SERVER_IP is not within(ranges=SERVICE_CLUSTER_IP_RANGE)
      because: "{{ DNS_SERVER_IP }} is outside SERVICE_CLUSTER_IP_RANGE, {{ SERVICE_CLUSTER_IP_RANGE }}"
      hint: &tenth use {{ SERVICE_CLUSTER_IP_RANGE[0] | nth_address(n=10) }}, which is also the default
    - rule: dns-address
      when: KUBERNETES_MASTER and DNS_SERVER_IP == (SERVICE_CLUSTER_IP_RANGE[0] | nth_address(n=1))
      because: "{{ DNS_SERVER_IP }} is the API server's own address in SERVICE_CLUSTER_IP_RANGE"
      hint: *tenth
    - rule: dns-address
      when: KUBERNETES_MASTER and DNS_SERVER_IP == (SERVICE_CLUSTER_IP_RANGE[0] | nth_address(n=0))
      because: "{{ DNS_SERVER_IP }} is the network address of SERVICE_CLUSTER_IP_RANGE"
      hint: *tenth
  warn:
    rule: dns-address
    when: >-
      not KUBERNETES_MASTER and SERVICE_CLUSTER_IP_RANGE != ["10.0.0.0/16"]
      and (DNS_SERVER_IP is not within(ranges=SERVICE_CLUSTER_IP_RANGE)
      or DNS_SERVER_IP == (SERVICE_CLUSTER_IP_RANGE[0] | nth_address(n=1)))
    because: "{{ DNS_SERVER_IP }} is no address for DNS in SERVICE_CLUSTER_IP_RANGE, {{ SERVICE_CLUSTER_IP_RANGE }}"
    hint: *tenth
DNS_DOMAIN:
  meaning: The cluster's domain.
  type: dns-name
  default: cluster.local
DNS_REPLICAS:
  meaning: The number of DNS pods.
  type: integer
  min: 0
  default: 2
DNS_MEMORY_LIMIT:
  meaning: The memory limit of the DNS server.
  type: quantity
  default: 170Mi
  refuse:
    when: DNS_MEMORY_LIMIT is not at_least(quantity="70Mi")
    because: it is below the 70Mi that the DNS server requests
    hint: raise it
CUSTOM_KUBE_DNS_YAML:
  meaning: Ignored, with a warning. A catalog of your own does this job.
  warn:
    when: "true"
    because: this is ignored
    hint: put your manifests or a patch in addons/kube-dns/ of a catalog, and pass it with --catalog
