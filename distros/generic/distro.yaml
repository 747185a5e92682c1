summary: Any distro with systemd; creates nothing under /usr
facts:
  # Whether /usr, and therefore /lib, is read-only.
  read_only_usr: false
  # The folders that a pod must mount to use the host's trusted CAs, including symlink targets.
  ca_dirs: [/etc/ssl/certs]
  # The kubelet's own default is under /usr, which may be read-only. This path works everywhere.
  volume_plugin_dir: /var/lib/kubelet/volumeplugins
  # The resolv.conf for pods. A stub resolver on loopback would make cluster DNS forward to itself.
  resolv_conf: /etc/resolv.conf
  # Whether SELinux is enforcing.
  selinux: false
  cgroup_driver: systemd
  proxy_mode: iptables
  # Where a bundle's programs can be written and run, and where the runtime looks for CNI plugins.
  bin_dir: /opt/bin
  cni_bin_dir: /opt/cni/bin
  # Where the runtime looks for the pod network's configuration.
  cni_conf_dir: /etc/cni/net.d
  # Where addons keep data that must survive a reboot.
  state_dir: /var/lib
  # The folder of container logs, and the folders that its symlinks point into.
  container_log_dirs: [/var/log/containers, /var/log/pods, /var/lib/docker/containers]
  # The configuration file, if any, that the distro's containerd reads instead of /etc/containerd/config.toml.
  containerd_config:
  # The sandboxes that SANDBOX_RUNTIMES may name. Unlike other facts, this map is merged by name
  # with the parent distro's map.
  sandboxes:
    kata:
      needs_kvm: true
      modules: [vhost_net, vhost_vsock]
      overhead: {cpu: 250m, memory: 320Mi}
      # The sandbox's runtime handler, as configured in containerd and in CRI-O.
      containerd: {runtime_type: io.containerd.kata.v2, privileged_without_host_devices: true}
      cri_o:
        runtime_type: vm
        runtime_path: /opt/kata/bin/containerd-shim-kata-v2
        runtime_root: /run/vc
        privileged_without_host_devices: true

  # The remaining facts are used only by the checks.
  # With read_only_usr: whether everything else is read-only too, except for writable_dirs.
  read_only_root: false
  writable_dirs: []
  links_into_usr: [/bin, /sbin, /lib, /lib64]
  # Paths besides ca_dirs that the distro ships, so a hostPath volume need not create them. A
  # trailing `/*` means that paths inside the folder probably exist too.
  shipped_paths: [/boot/*, /usr/bin/*, /usr/sbin/*, /usr/lib/modules/*, /usr/lib/systemd/*, /usr/lib/udev/*, /usr/lib64/*,
                  /usr/share/zoneinfo/*, /usr/lib/os-release, /usr/libexec, /usr/local]
  # Folders that are mounted noexec. executable_dirs lists the exceptions inside them.
  noexec_dirs: []
  executable_dirs: []
  # Maps each folder whose CA bundle is a symlink to the folder that the symlink points into.
  ca_links: {}
  # The resolv.conf files that list only a stub resolver on loopback.
  stub_resolv_confs: [/run/systemd/resolve/stub-resolv.conf]
