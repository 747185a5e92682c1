ENABLE_CLUSTER_DNS:
  meaning: Whether the cluster has a DNS addon, and the kubelet points pods at it.
  type: boolean
  default: true
CLUSTER_DNS_CORE_DNS:
  meaning: Whether the DNS addon is CoreDNS rather than kube-dns.
  type: boolean
  default: false
DNS_SERVER_IP:
  meaning: The address of the DNS Service. Defaults to the tenth address of SERVICE_CLUSTER_IP_RANGE.
  type: ip
  example: 10.96.0.10
  derive: "{{ SERVICE_CLUSTER_IP_RANGE[0] | nth_address(n=10) }}"
  # A worker's kube-env may omit the service range, so these errors apply only to masters.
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
    because: "{{ DNS_SERVER_IP }} is not a usable DNS address in SERVICE_CLUSTER_IP_RANGE, {{ SERVICE_CLUSTER_IP_RANGE }}"
    hint: *tenth
DNS_DOMAIN:
  meaning: The cluster's domain.
  type: dns-name
  default: cluster.local
DNS_REPLICAS:
  meaning: The number of DNS pods. With the DNS autoscaler, this is the minimum.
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
    hint: set it to 70Mi or more
DNS_UPSTREAM_NAMESERVERS:
  meaning: The resolvers for names outside the cluster, instead of each node's own resolvers.
  type: list of resolver
  example: 192.0.2.53,192.0.2.54:5353
  refuse:
    - when: DNS_UPSTREAM_NAMESERVERS | length > 3
      because: kube-dns accepts at most three resolvers, like resolv.conf
      hint: list three or fewer
    - rule: resolver-loop
      when: DNS_SERVER_IP in DNS_UPSTREAM_NAMESERVERS or LOCAL_DNS_IP in DNS_UPSTREAM_NAMESERVERS
      because: "one of these resolvers is the cluster's DNS itself"
      hint: list the resolvers of your network instead
DNS_STUB_DOMAINS:
  meaning: Domains that have resolvers of their own. Repeat a domain for each of its resolvers.
  type: list of stub-domain
  example: corp.example=192.0.2.53,corp.example=192.0.2.54
  refuse:
    - when: DNS_DOMAIN in [stub | split(pat="=") | first for stub in DNS_STUB_DOMAINS]
      because: "{{ DNS_DOMAIN }} is the cluster's own domain"
      hint: remove that domain, or change DNS_DOMAIN
    - rule: resolver-loop
      when: DNS_SERVER_IP in [stub | split(pat="=") | last for stub in DNS_STUB_DOMAINS]
      because: "{{ DNS_SERVER_IP }} is the cluster's DNS itself"
      hint: list that domain's own resolvers instead
ENABLE_DNS_HORIZONTAL_AUTOSCALER:
  meaning: Whether the number of DNS pods scales with the cluster's size.
  type: boolean
  default: false
ENABLE_NODELOCAL_DNS:
  meaning: Whether every node has a DNS cache. With ipvs or with no kube-proxy, the kubelet points pods at LOCAL_DNS_IP.
  type: boolean
  default: false
LOCAL_DNS_IP:
  meaning: The address of the DNS cache on each node. Defaults to 169.254.20.10, or with IPv6 to fd00:169:254::a.
  type: ip
  example: 169.254.20.10
  derive: '{{ "fd00:169:254::a" if DNS_SERVER_IP is ipv6 else "169.254.20.10" }}'
  refuse:
    when: LOCAL_DNS_IP in [DNS_SERVER_IP, "127.0.0.1", "::1"] or (LOCAL_DNS_IP is ipv6) != (DNS_SERVER_IP is ipv6)
    because: it must differ from loopback and from DNS_SERVER_IP, {{ DNS_SERVER_IP }}, and be in the same IP family as DNS_SERVER_IP
    hint: unset it, or choose an unused address
CUSTOM_KUBE_DNS_YAML:
  meaning: Ignored, with a warning. Customize kube-dns in a catalog of your own instead.
  warn:
    when: "true"
    because: this is ignored
    hint: put your manifests or a patch in addons/kube-dns/ of a catalog, and pass it with --catalog
