# Certificates and keys are PEM, either plain or base64-encoded. manifests/pki/ declares the file
# that each is written to.
BOOTSTRAP_TOKEN:
  meaning: The token that workers use to request their client certificate.
  type: bootstrap-token
BOOTSTRAP_TOKEN_TTL:
  meaning: >-
    How long BOOTSTRAP_TOKEN lasts, counted from when `apply` first sends it to the cluster. 0 turns expiry off.
    `init` sets 24h. A token that has never had a lifetime does not expire.
  type: duration
  example: 24h
  warn:
    when: >-
      KUBERNETES_MASTER and ENABLE_ADDON_MANAGER and BOOTSTRAP_TOKEN is defined and not BOOTSTRAP_TOKEN_EXPIRATION
      and BOOTSTRAP_TOKEN_TTL not in ["0", "0s", "0m", "0h"]
    because: the addon manager cannot count a lifetime, so the join token will not expire
    hint: set BOOTSTRAP_TOKEN_EXPIRATION to a time, or BOOTSTRAP_TOKEN_TTL to 0
BOOTSTRAP_TOKEN_EXPIRATION:
  meaning: A fixed time at which BOOTSTRAP_TOKEN expires. It takes the place of BOOTSTRAP_TOKEN_TTL.
  type: time
APISERVER_EXTRA_SANS:
  meaning: Extra names and addresses for the API server's certificate.
  type: list of host
  example: api.example.internal,192.0.2.100
CERTIFICATE_LIFETIME_DAYS:
  meaning: The lifetime of the certificates that `boot` issues. They are renewed in the last third of their lifetime.
  type: integer
  min: 7
  max: 3650
  default: 365
CA_CERT: {meaning: "The cluster's CA, which every node needs."}
CA_KEY: {meaning: "The key of CA_CERT, for masters."}
ETCD_CA_CERT: {meaning: "The CA of etcd's members and clients."}
ETCD_CA_KEY: {meaning: The key of ETCD_CA_CERT.}
REQUESTHEADER_CA_CERT: {meaning: "The CA of the front proxy, for aggregated APIs."}
REQUESTHEADER_CA_KEY: {meaning: The key of REQUESTHEADER_CA_CERT.}
SERVICEACCOUNT_KEY: {meaning: "The key that signs service account tokens. Defaults to MASTER_KEY."}
MASTER_CERT: {meaning: "The API server's serving certificate. If unset, `boot` issues one."}
MASTER_KEY: {meaning: The key of MASTER_CERT.}
KUBEAPISERVER_CERT: {meaning: "The API server's client certificate for kubelets. If unset, `boot` issues one."}
KUBEAPISERVER_KEY: {meaning: The key of KUBEAPISERVER_CERT.}
PROXY_CLIENT_CERT: {meaning: "The front proxy's client certificate. If unset, `boot` issues one."}
PROXY_CLIENT_KEY: {meaning: The key of PROXY_CLIENT_CERT.}
ETCD_PEER_CERT: {meaning: "This etcd member's peer certificate. If unset, `boot` issues one.", scope: node}
ETCD_PEER_KEY: {meaning: The key of ETCD_PEER_CERT., scope: node}
ETCD_APISERVER_CA_CERT: {meaning: "A second CA that etcd and the API server trust."}
ETCD_APISERVER_CA_KEY: {meaning: The key of ETCD_APISERVER_CA_CERT.}
ETCD_APISERVER_SERVER_CERT: {meaning: "etcd's serving certificate. If unset, `boot` issues one."}
ETCD_APISERVER_SERVER_KEY: {meaning: The key of ETCD_APISERVER_SERVER_CERT.}
ETCD_APISERVER_CLIENT_CERT: {meaning: "The API server's client certificate for etcd. If unset, `boot` issues one."}
ETCD_APISERVER_CLIENT_KEY: {meaning: The key of ETCD_APISERVER_CLIENT_CERT.}
KUBELET_CERT: {meaning: "A bootstrap certificate that workers use to request their own, instead of BOOTSTRAP_TOKEN."}
KUBELET_KEY: {meaning: The key of KUBELET_CERT.}
