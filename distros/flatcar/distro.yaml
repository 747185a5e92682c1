summary: Flatcar Container Linux
os_release: flatcar
facts:
  read_only_usr: true
  # Every file in /etc/ssl/certs, including the CA bundle, is a symlink into the second folder.
  ca_dirs: [/etc/ssl/certs, /usr/share/ca-certificates]
  ca_links: {/etc/ssl/certs: /usr/share/ca-certificates}
  resolv_conf: /run/systemd/resolve/resolv.conf
  containerd_config: /usr/share/containerd/config.toml
