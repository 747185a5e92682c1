# Where the container runtimes keep their configuration, relative to the node's root.
containerd_config: etc/containerd/config.toml
containerd_drop_in: etc/containerd/conf.d/50-kubekiln.toml
cri_o_config: etc/crio/crio.conf
cri_o_drop_ins: etc/crio/crio.conf.d
# The drop-in in which `bundle import` lists the pinned images.
cri_o_pins: etc/crio/crio.conf.d/99-kubekiln-pinned.conf
cri_dockerd_drop_in: etc/systemd/system/cri-docker.service.d/00-kubekiln.conf

# A runtime must restart when a file in one of these folders changes.
folders: [etc/containerd, etc/crio]
# A later drop-in that contains one of these strings may override kubekiln's settings.
overruling_texts: [io.containerd.grpc.v1.cri, "pinned_images]", SystemdCgroup, pause_image, cgroup_manager, ExecStart=]
