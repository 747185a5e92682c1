summary: openSUSE MicroOS and SLE Micro
os_release: [opensuse-microos, suse-microos, sl-micro]
facts:
  read_only_usr: true
  # /etc/ssl/certs is a symlink into the second folder. /usr/share/ca-certificates does not exist.
  ca_dirs: [/etc/ssl/certs, /var/lib/ca-certificates]
  selinux: true
  writable_dirs: [/usr/local]
  bin_dir: /usr/local/bin
