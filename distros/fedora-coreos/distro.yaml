summary: Fedora CoreOS
parent: rhel
os_release: fedora/coreos
facts:
  read_only_usr: true
  volume_plugin_dir: /var/lib/kubelet/volumeplugins
  resolv_conf: /run/systemd/resolve/resolv.conf
  stub_resolv_confs: [/etc/resolv.conf, /run/systemd/resolve/stub-resolv.conf]
  read_only_root: true
  # Apart from /etc and /var, these are symlinks into /var or in-memory filesystems.
  writable_dirs: [/etc, /var, /home, /mnt, /opt, /root, /srv, /usr/local, /dev, /proc, /run, /sys, /tmp]
