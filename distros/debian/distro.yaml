summary: Debian
os_release: debian
facts:
  # The CA bundle is a regular file, but individual certificates are symlinks into the other folders.
  ca_dirs:
    - /etc/ssl/certs
    - /etc/ca-certificates
    - /usr/share/ca-certificates
    - /usr/local/share/ca-certificates
  volume_plugin_dir: /usr/libexec/kubernetes/kubelet-plugins/volume/exec
  bin_dir: /usr/local/bin
