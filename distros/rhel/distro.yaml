summary: Red Hat Enterprise Linux 9 and later, its rebuilds, and Fedora
# Fedora is the family of unknown relatives.
os_release: [rhel, rocky, almalinux, centos, ol, fedora]
facts:
  # Mount folders rather than ca-bundle.crt, because newer releases do not have that file.
  ca_dirs: [/etc/ssl/certs, /etc/pki/ca-trust, /etc/pki/tls/certs]
  ca_links: {/etc/ssl/certs: /etc/pki/ca-trust, /etc/pki/tls/certs: /etc/pki/ca-trust}
  volume_plugin_dir: /usr/libexec/kubernetes/kubelet-plugins/volume/exec
  selinux: true
  # Release 10 lacks the kernel modules for iptables.
  proxy_mode: nftables
  bin_dir: /usr/local/bin
