# A master's components connect to the local API server, so that they can start without a load
# balancer.
super-admin:
  kind: kubeconfig
  when: KUBERNETES_MASTER
  path: etc/kubernetes/super-admin.conf
  issuer: ca
  server: &local >-
    https://{{ MASTER_ADVERTISE_ADDRESS | url_host }}:{{
    APISERVER_EXTRA_ARGS | default(value="") | flag(name="secure-port") or KUBE_APISERVER_PORT }}
  name: kubernetes-super-admin
  group: system:masters
admin:
  kind: kubeconfig
  when: KUBERNETES_MASTER
  path: etc/kubernetes/admin.conf
  issuer: ca
  server: &shared https://{{ KUBERNETES_MASTER_NAME | url_host }}:{{ KUBE_APISERVER_PORT }}
  name: kubernetes-admin
  group: kubekiln:cluster-admins
controller-manager:
  kind: kubeconfig
  when: KUBERNETES_MASTER
  path: etc/kubernetes/controller-manager.conf
  issuer: ca
  server: *local
  name: system:kube-controller-manager
scheduler:
  kind: kubeconfig
  when: KUBERNETES_MASTER
  path: etc/kubernetes/scheduler.conf
  issuer: ca
  server: *local
  name: system:kube-scheduler
addon-manager:
  kind: kubeconfig
  when: KUBERNETES_MASTER and ENABLE_ADDON_MANAGER
  path: etc/kubernetes/addon-manager.conf
  issuer: ca
  server: *local
  name: system:addon-manager
  # The addon manager creates the first role bindings, so it cannot depend on any.
  group: system:masters
master-kubelet:
  kind: kubeconfig
  when: KUBERNETES_MASTER
  path: etc/kubernetes/kubelet.conf
  issuer: ca
  server: *local
  name: &node system:node:{{ NODE_NAME | lower }}
  group: system:nodes
  renewed_in: &current /var/lib/kubelet/pki/kubelet-client-current.pem
master-kube-proxy:
  kind: kubeconfig
  when: KUBERNETES_MASTER and not KUBE_PROXY_DAEMONSET and not KUBE_PROXY_DISABLE and "kube-proxy" not in ENABLED_ADDONS | default(value=[])
  path: etc/kubernetes/kube-proxy.conf
  issuer: ca
  server: *shared
  name: system:kube-proxy

# A worker has no CA key, so it cannot issue certificates. Its kubelet requests a certificate from
# the cluster, and kube-proxy uses that certificate too.
worker-kubelet:
  kind: kubeconfig
  when: not KUBERNETES_MASTER
  path: etc/kubernetes/bootstrap-kubelet.conf
  issuer: ca
  server: *shared
  name: *node
  token_from: BOOTSTRAP_TOKEN
  certificate_from: KUBELET_CERT
  key_from: KUBELET_KEY
  superseded_by: etc/kubernetes/kubelet.conf
  renewed_in: *current
worker-kube-proxy:
  kind: kubeconfig
  when: not KUBERNETES_MASTER and not KUBE_PROXY_DAEMONSET and not KUBE_PROXY_DISABLE and "kube-proxy" not in ENABLED_ADDONS | default(value=[])
  path: etc/kubernetes/kube-proxy.conf
  issuer: ca
  server: *shared
  name: kube-proxy
  client_file: *current
