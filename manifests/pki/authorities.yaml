# The CAs and keys that all nodes, or all masters, must share. Once on disk, they are never
# replaced.
ca:
  kind: authority
  path: etc/kubernetes/pki/ca
  name: kubernetes
  certificate_from: CA_CERT
  key_from: CA_KEY
  needs_key: KUBERNETES_MASTER
  signing_flags:
    - cluster-signing-cert-file
    - cluster-signing-kube-apiserver-client-cert-file
    - cluster-signing-kubelet-client-cert-file
    - cluster-signing-kubelet-serving-cert-file
    - cluster-signing-legacy-unknown-cert-file
etcd-ca:
  kind: authority
  when: >-
    KUBERNETES_MASTER and (not ETCD_SERVERS
    or "https://" in [...ETCD_SERVERS, ...(ETCD_SERVERS_OVERRIDES or [])] | join(sep=","))
  path: etc/kubernetes/pki/etcd/ca
  name: etcd-ca
  certificate_from: [ETCD_CA_CERT, ETCD_APISERVER_CA_CERT]
  key_from: [ETCD_CA_KEY, ETCD_APISERVER_CA_KEY]
  made_if_missing: &lone not MASTERS and not INITIAL_ETCD_CLUSTER and not ETCD_SERVERS
front-proxy-ca:
  kind: authority
  when: KUBERNETES_MASTER
  path: etc/kubernetes/pki/front-proxy-ca
  name: front-proxy-ca
  certificate_from: REQUESTHEADER_CA_CERT
  key_from: REQUESTHEADER_CA_KEY
  made_if_missing: *lone
service-accounts:
  kind: key-pair
  when: KUBERNETES_MASTER
  path: etc/kubernetes/pki/sa
  key_from: [SERVICEACCOUNT_KEY, MASTER_KEY]
  made_if_missing: *lone
