# Invariants that protect the cluster's data: where it is stored, and what is needed to read it.
# docs/upgrades.md explains the fields.
format: 1

etcd-data:
  what: etcd's data folder
  program: etcd
  flag: data-dir
  variable: ETCD_DATA_DIR
  config_flag: config-file
  config_variable: ETCD_CONFIG_FILE
  default: default.etcd
  type: host-path
  holds: [member/snap, member/wal]
  guards_output: true
  loses: etcd would start empty, without any of the cluster's data
  hint: keep the flag and its volume as they were, or stop etcd and move the data first
etcd-log:
  rule: etcd-data
  what: the folder of etcd's write-ahead log
  program: etcd
  flag: wal-dir
  variable: ETCD_WAL_DIR
  config_flag: config-file
  config_variable: ETCD_CONFIG_FILE
  type: host-path
  guards_output: true
  loses: etcd would not find its log, which holds the latest changes and the list of members
  hint: keep the flag and its volume as they were, or stop etcd and move the log first

etcd-minor:
  what: etcd's version
  program: etcd
  setting: ETCD_VERSION
  type: version
  # From etcd's upgrade guides.
  upgrade_from: {"3.6": 3.5.32, "3.7": 3.6.11}
  loses: another minor release changes the format of the data, and the old release may not read it again
  hint: keep the minor release with ETCD_VERSION, or take a snapshot and upgrade etcd on its own
member-name:
  what: the name of this etcd member
  program: etcd
  flag: name
  # kubeadm names its members differently. That is harmless on a takeover, because etcd identifies a
  # member by the ID in its data.
  on_takeover: false
  loses: the member would no longer match its entry in the list of members
  hint: set NODE_NAME or ETCD_HOSTNAME back to its old value
member-address:
  rule: member-name
  what: this etcd member's peer address
  program: etcd
  flag: initial-advertise-peer-urls
  only_with_several: initial-cluster
  on_takeover: false
  loses: the other members would no longer reach this member
  hint: register the new address first, with `etcdctl member update`

etcd-servers:
  what: the etcd that the API server uses
  program: kube-apiserver
  flag: etcd-servers
  type: endpoints
  served_by: &local-etcd
    - program: etcd
      flag: listen-client-urls
      variable: ETCD_LISTEN_CLIENT_URLS
      config_flag: config-file
      config_variable: ETCD_CONFIG_FILE
    - program: etcd
      flag: advertise-client-urls
      variable: ETCD_ADVERTISE_CLIENT_URLS
      config_flag: config-file
      config_variable: ETCD_CONFIG_FILE
  guards_output: true
  loses: the API server would use a different etcd, without the cluster's objects
  hint: set ETCD_SERVERS back to its old value; a new list is accepted if it keeps one of the old members
etcd-overrides:
  rule: etcd-servers
  what: the API server's per-resource etcd servers
  program: kube-apiserver
  flag: etcd-servers-overrides
  type: endpoints
  served_by: *local-etcd
  # Events expire within hours anyway.
  ignore: [/events]
  guards_output: true
  loses: the API server would look for those resources in an etcd that does not have them
  hint: set ETCD_SERVERS_OVERRIDES back to its old value, or copy the objects to the other etcd first
etcd-prefix:
  what: the prefix of the cluster's keys in etcd
  program: kube-apiserver
  flag: etcd-prefix
  default: /registry
  type: path
  guards_output: true
  loses: the API server would see none of the cluster's objects
  hint: keep the prefix, with `--etcd-prefix` in APISERVER_EXTRA_ARGS

encryption-keys:
  what: the encryption of stored objects
  program: kube-apiserver
  flag: encryption-provider-config
  file: etc/kubernetes/encryption/config.yaml
  type: encryption-keys
  guards_output: true
  loses: the API server could no longer read objects that it has stored
  hint: >-
    in ENCRYPTION_PROVIDER_CONFIG, put a new key first and keep the old keys after it, with `identity` last for
    objects that are not encrypted yet; remove a key only after every object has been rewritten
