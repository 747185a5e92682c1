ETCD_SERVERS:
  meaning: The URLs of an external etcd. If set, masters run no etcd pods.
  type: list of url
ENABLE_ETCD_EVENTS:
  meaning: Whether Events are stored in a second etcd, so that a flood of Events cannot slow the main etcd.
  type: boolean
  default: false
ETCD_SERVERS_OVERRIDES:
  meaning: Separate etcd servers for particular resources, as in /events#https://192.0.2.20:2379.
  type: list of text
  derive: "{% if ENABLE_ETCD_EVENTS and not ETCD_SERVERS %}/events#https://127.0.0.1:4002{% endif %}"
ETCD_VERSION:
  meaning: >-
    The etcd version, which determines etcd's flags and probes. Defaults to the version in ETCD_IMAGE, or else
    to the version that goes with the Kubernetes release.
  type: version
  example: 3.6.5
  derive: >-
    {% if ETCD_IMAGE %}{{ ETCD_IMAGE | split(pat="@") | first | split(pat="-") | first }}
    {% else %}{{ release.etcd }}{% endif %}
  refuse:
    - when: ETCD_VERSION is not at_least(version="3.4") or ETCD_VERSION is at_least(version="4.0")
      because: etcd {{ ETCD_VERSION }} is not supported
      hint: use a release from 3.4 to 3.7
    - when: >-
        ETCD_IMAGE and ETCD_IMAGE | trim_start(pat="v") is starting_with(pat="3.")
        and ETCD_IMAGE | split(pat=".") | nth(n=1) != ETCD_VERSION | split(pat=".") | nth(n=1)
      because: "{{ ETCD_VERSION }} is not the minor release of ETCD_IMAGE, {{ ETCD_IMAGE }}"
      hint: the pod runs the image's own etcd, which would upgrade the data; make the two agree
ETCD_IMAGE:
  meaning: The tag of etcd's image, despite the name. Defaults to ETCD_VERSION followed by -0.
  type: tag
  example: 3.6.5-0
ETCD_DOCKER_REPOSITORY:
  meaning: The name of etcd's image. Defaults to etcd in KUBE_ADDON_REGISTRY.
  type: repository
  derive: "{{ KUBE_ADDON_REGISTRY }}/etcd"
INITIAL_ETCD_CLUSTER:
  meaning: The hosts of all members of a multi-member etcd cluster. Each host must resolve on every master.
  type: list of host
INITIAL_ETCD_CLUSTER_STATE:
  meaning: >-
    Whether this etcd member starts a new cluster, or joins an existing cluster to which it has been added.
    Ignored once the member has data.
  values: [new, existing]
  default: new
  scope: node
ETCD_HOSTNAME:
  meaning: >-
    This etcd member's host. The member is named etcd-HOST. Defaults to MASTER_ENTRY or NODE_NAME, or to
    NODE_IP if INITIAL_ETCD_CLUSTER lists that address.
  type: host
  scope: node
  derive: >-
    {% if MASTERS %}{{ MASTER_ENTRY or NODE_NAME }}
    {% else %}{{ NODE_IP if NODE_IP in INITIAL_ETCD_CLUSTER | default(value=[]) else NODE_NAME }}{% endif %}
  refuse:
    - when: KUBERNETES_MASTER and INITIAL_ETCD_CLUSTER and ETCD_HOSTNAME not in INITIAL_ETCD_CLUSTER
      because: "{{ ETCD_HOSTNAME }} is not in INITIAL_ETCD_CLUSTER, {{ INITIAL_ETCD_CLUSTER }}"
      hint: list this master there, or set ETCD_HOSTNAME to this master's entry
    - when: KUBERNETES_MASTER and MASTERS and ETCD_HOSTNAME not in MASTERS
      because: "{{ ETCD_HOSTNAME }} is not in MASTERS, which has {{ MASTERS | keys }}"
      hint: add this master to MASTERS, or set NODE_NAME or MASTER_ENTRY to its name there
    - when: KUBERNETES_MASTER and MASTERS and MASTERS[ETCD_HOSTNAME] != NODE_IP
      because: MASTERS has {{ ETCD_HOSTNAME }} at {{ MASTERS[ETCD_HOSTNAME] }}, but NODE_IP is {{ NODE_IP }}
      hint: make the two agree, or unset NODE_IP
ETCD_LISTEN_CLIENT_IP:
  meaning: An address on which etcd listens for clients, in addition to loopback.
  type: ip
  default: 127.0.0.1
  scope: node
ETCD_QUOTA_BACKEND_BYTES:
  meaning: The database size at which etcd refuses writes.
  type: integer
  default: 4294967296
ETCD_PROGRESS_NOTIFY_INTERVAL:
  meaning: How often etcd sends progress notifications to idle watchers.
  type: duration
  default: 5s
ETCD_COMPACTION_INTERVAL_SEC:
  meaning: How often the API server compacts etcd, in seconds. 0 turns that off.
  type: integer
  min: 0
ETCD_LIVENESS_PROBE_INITIAL_DELAY_SEC:
  meaning: The wait before etcd's first liveness probe, in seconds.
  type: integer
  min: 0
  default: 15
ETCD_EXTRA_ARGS:
  meaning: Flags for both etcd pods, merged by name.
  type: flags
  example: --heartbeat-interval=250
  aliases: ETCD_TEST_ARGS
ETCD_RUNASUSER:
  meaning: The user that etcd runs as, instead of root. This user must own /var/lib/etcd.
  type: integer
  min: 0
  example: 2006
  warn:
    when: KUBERNETES_MASTER and ETCD_RUNASUSER
    because: the pod will not start while its keys and /var/lib/etcd are accessible only to root
    hint: make this user their owner, or unset this setting
ETCD_RUNASGROUP:
  meaning: The group that etcd runs as.
  type: integer
  min: 0
  example: 2006
