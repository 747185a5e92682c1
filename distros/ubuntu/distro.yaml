summary: Ubuntu
parent: debian
os_release: ubuntu
facts:
  # /etc/resolv.conf lists only the stub resolver of systemd-resolved.
  resolv_conf: /run/systemd/resolve/resolv.conf
  stub_resolv_confs: [/etc/resolv.conf, /run/systemd/resolve/stub-resolv.conf]
