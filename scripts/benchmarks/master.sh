# shellcheck shell=bash
# Times rendering the example master against kubeadm writing its three control plane manifests.
kubeadm_root
kubekiln bundle build -e kube-env -d flatcar -o cluster.tar.gz 2>/dev/null
compare 15 10 "kubeadm init phase control-plane all --rootfs root --config /kubeadm.yaml" \
  "kubekiln render -e kube-env -d flatcar"{," --no-check"," --out out"} \
  "kubekiln render -e kube-env -b cluster.tar.gz" \
  "kubekiln "{diff,check}" --all-distros"
