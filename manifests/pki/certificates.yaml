apiserver:
  kind: certificate
  when: KUBERNETES_MASTER
  path: etc/kubernetes/pki/apiserver
  issuer: ca
  name: kube-apiserver
  usage: server
  hosts: >-
    {{ KUBERNETES_MASTER_NAME }}, {{ MASTER_ADVERTISE_ADDRESS }}, kubernetes.default.svc,
    {{ SERVICE_CLUSTER_IP_RANGE[0] | nth_address(n=1) }}, {{ APISERVER_EXTRA_SANS | default(value="") }}
  optional_hosts: >-
    kubernetes, kubernetes.default, kubernetes.default.svc.{{ DNS_DOMAIN }}, {{ NODE_NAME }}, {{ NODE_IP }},
    localhost, 127.0.0.1, ::1
  certificate_from: MASTER_CERT
  key_from: MASTER_KEY
apiserver-kubelet-client:
  kind: certificate
  when: KUBERNETES_MASTER
  path: etc/kubernetes/pki/apiserver-kubelet-client
  issuer: ca
  name: kube-apiserver-kubelet-client
  given_names: [kube-apiserver-kubelet-client, kube-apiserver]
  certificate_from: KUBEAPISERVER_CERT
  key_from: KUBEAPISERVER_KEY
front-proxy-client:
  kind: certificate
  when: KUBERNETES_MASTER
  path: etc/kubernetes/pki/front-proxy-client
  issuer: front-proxy-ca
  name: front-proxy-client
  given_names: [front-proxy-client, aggregator]
  certificate_from: PROXY_CLIENT_CERT
  key_from: PROXY_CLIENT_KEY
apiserver-etcd-client:
  kind: certificate
  when: KUBERNETES_MASTER
  path: etc/kubernetes/pki/apiserver-etcd-client
  issuer: etcd-ca
  name: kube-apiserver-etcd-client
  certificate_from: ETCD_APISERVER_CLIENT_CERT
  key_from: ETCD_APISERVER_CLIENT_KEY
etcd-server:
  kind: certificate
  when: KUBERNETES_MASTER and not ETCD_SERVERS
  path: etc/kubernetes/pki/etcd/server
  issuer: etcd-ca
  name: "{{ NODE_NAME }}"
  # etcd's gRPC gateway connects to etcd with this certificate, so it needs client usage too.
  usage: [server, client]
  hosts: 127.0.0.1
  optional_hosts: >-
    localhost, ::1, {{ NODE_NAME }}, {{ NODE_IP }},
    {% if ETCD_LISTEN_CLIENT_IP not in ["0.0.0.0", "::"] %}{{ ETCD_LISTEN_CLIENT_IP }}{% endif %}
  certificate_from: ETCD_APISERVER_SERVER_CERT
  key_from: ETCD_APISERVER_SERVER_KEY
etcd-peer:
  kind: certificate
  when: KUBERNETES_MASTER and not ETCD_SERVERS
  path: etc/kubernetes/pki/etcd/peer
  issuer: etcd-ca
  name: "{{ NODE_NAME }}"
  usage: [server, client]
  hosts: "{% if INITIAL_ETCD_CLUSTER %}{{ ETCD_HOSTNAME }}{% elif MASTERS %}{{ NODE_IP }}{% endif %}"
  optional_hosts: "localhost, 127.0.0.1, ::1, {{ NODE_NAME }}, {{ NODE_IP }}"
  certificate_from: ETCD_PEER_CERT
  key_from: ETCD_PEER_KEY
etcd-healthcheck-client:
  # Backup scripts that run etcdctl expect a certificate under this name.
  kind: certificate
  when: KUBERNETES_MASTER and not ETCD_SERVERS and ETCD_APISERVER_CLIENT_CERT is not defined
  path: etc/kubernetes/pki/etcd/healthcheck-client
  issuer: etcd-ca
  name: kube-etcd-healthcheck-client
