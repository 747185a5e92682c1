summary: Google's Container-Optimized OS
os_release: [cos, gci]
facts:
  read_only_usr: true
  ca_dirs: [/etc/ssl, /usr/share/ca-certificates]
  volume_plugin_dir: /home/kubernetes/flexvolume
  bin_dir: /home/kubernetes/bin
  cni_bin_dir: /home/kubernetes/bin
  read_only_root: true
  writable_dirs: [/etc, /home, /mnt/disks, /mnt/stateful_partition, /var, /dev, /proc, /run, /sys, /tmp]
  noexec_dirs: [/etc, /home, /mnt/stateful_partition, /tmp, /var]
  # The first three are executable only because of the mount units in manifests/files/.
  executable_dirs: [/home/kubernetes/bin, /home/kubernetes/flexvolume, /var/lib/kubelet, /var/lib/cloud, /var/lib/docker,
              /var/lib/google, /var/lib/toolbox]
