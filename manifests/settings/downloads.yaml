KUBERNETES_DOWNLOAD_URL:
  meaning: Where `bundle build --pull-programs` finds the kubelet and kubectl, as vVERSION/bin/linux/ARCH/NAME.
  type: url
  default: https://dl.k8s.io/release
CNI_DOWNLOAD_URL:
  meaning: Where `bundle build --pull-programs` finds the CNI plugins, as vVERSION/cni-plugins-linux-ARCH-vVERSION.tgz.
  type: url
  default: https://github.com/containernetworking/plugins/releases/download
CNI_PLUGINS_VERSION:
  meaning: The release of the CNI plugins that `bundle build --pull-programs` fetches.
  type: version
  default: 1.8.0
