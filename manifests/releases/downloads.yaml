# What `bundle build --pull-programs` fetches, by the name that `--binary` would give it. ARCH is the
# architecture, such as amd64. `checksum` is the address of a file that gives the download's SHA-256,
# alone or as `sha256sum` prints it. With `archive: true`, the download is a .tar.gz of programs.
programs:
  kubelet:
    url: "{{ KUBERNETES_DOWNLOAD_URL }}/v{{ KUBERNETES_VERSION }}/bin/linux/{{ ARCH }}/kubelet"
    checksum: "{{ KUBERNETES_DOWNLOAD_URL }}/v{{ KUBERNETES_VERSION }}/bin/linux/{{ ARCH }}/kubelet.sha256"
  kubectl:
    url: "{{ KUBERNETES_DOWNLOAD_URL }}/v{{ KUBERNETES_VERSION }}/bin/linux/{{ ARCH }}/kubectl"
    checksum: "{{ KUBERNETES_DOWNLOAD_URL }}/v{{ KUBERNETES_VERSION }}/bin/linux/{{ ARCH }}/kubectl.sha256"
  cni:
    url: "{{ CNI_DOWNLOAD_URL }}/v{{ CNI_PLUGINS_VERSION }}/cni-plugins-linux-{{ ARCH }}-v{{ CNI_PLUGINS_VERSION }}.tgz"
    checksum: "{{ CNI_DOWNLOAD_URL }}/v{{ CNI_PLUGINS_VERSION }}/cni-plugins-linux-{{ ARCH }}-v{{ CNI_PLUGINS_VERSION }}.tgz.sha256"
    archive: true

# The architectures that `--platform all` fetches programs for.
architectures: [amd64, arm64, ppc64le, s390x]

# A bundled program of one of these names must be of the minor release that the setting gives.
releases:
  etcd: ETCD_VERSION
  kube-apiserver: KUBERNETES_VERSION
  kube-controller-manager: KUBERNETES_VERSION
  kube-proxy: KUBERNETES_VERSION
  kube-scheduler: KUBERNETES_VERSION
  kubectl: KUBERNETES_VERSION
  kubelet: KUBERNETES_VERSION
