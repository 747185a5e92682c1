# Where the container runtimes keep their configuration, relative to the node's root.
containerd_config: etc/containerd/config.toml
containerd_drop_in: etc/containerd/conf.d/50-kubekiln.toml
# A copy of that drop-in, which is written only if a drop-in in between would override the first.
containerd_last_drop_in: etc/containerd/conf.d/zz-kubekiln.toml
# The folder with a hosts.toml for each registry, which containerd reads while IMAGE_MIRROR is set.
containerd_mirror: etc/containerd/mirror.d
# Where a node keeps its own such folders, unless its configuration has a `config_path`.
containerd_hosts: etc/containerd/certs.d
cri_o_config: etc/crio/crio.conf
cri_o_drop_ins: etc/crio/crio.conf.d
# The drop-in in which `bundle import` lists the pinned images.
cri_o_pins: etc/crio/crio.conf.d/99-kubekiln-pinned.conf
cri_dockerd_drop_in: etc/systemd/system/cri-docker.service.d/00-kubekiln.conf

# A runtime must restart when a file in one of these folders changes.
folders: [etc/containerd, etc/crio, etc/containers]
# A later drop-in of CRI-O or cri-dockerd that contains one of these strings may override kubekiln's settings.
overruling_texts: [pause_image, cgroup_manager, ExecStart=]
# These folders belong to the operating system. If config.toml links into one, `boot` edits a copy.
system_folders: [usr, nix, snap]

# Where third-party networks install their CNI plugins, and where distros' packages do.
standard_cni_dir: opt/cni/bin
package_cni_dirs: [usr/lib/cni, usr/libexec/cni]

# Where containerd may be installed, in the order of systemd's PATH.
containerd_programs: [usr/local/bin/containerd, usr/bin/containerd, opt/bin/containerd]
# containerd's plugins. Config version 1 calls each by the last part of its name.
containerd_plugin_names:
  - io.containerd.gc.v1.scheduler
  - io.containerd.grpc.v1.cri
  - io.containerd.internal.v1.opt
  - io.containerd.internal.v1.restart
  - io.containerd.internal.v1.tracing
  - io.containerd.metadata.v1.bolt
  - io.containerd.monitor.v1.cgroups
  - io.containerd.runtime.v1.linux
  - io.containerd.runtime.v2.task
  - io.containerd.service.v1.diff-service
  - io.containerd.service.v1.tasks-service
  - io.containerd.snapshotter.v1.aufs
  - io.containerd.snapshotter.v1.btrfs
  - io.containerd.snapshotter.v1.devmapper
  - io.containerd.snapshotter.v1.native
  - io.containerd.snapshotter.v1.overlayfs
  - io.containerd.snapshotter.v1.zfs
  - io.containerd.tracing.processor.v1.otlp
