# shellcheck shell=bash
# Times a master's first boot against the kubeadm phases that write the same files, with ECDSA keys.
kubeadm_root "encryptionAlgorithm: ECDSA-P256"
printf 'kubeadm init phase %s --rootfs root --config /kubeadm.yaml\n' \
  'certs all' 'kubeconfig all' 'control-plane all' 'etcd local' >kubeadm-phases

init="kubekiln init --set KUBERNETES_VERSION=$(kubeadm version -o short) --set KUBERNETES_MASTER_NAME=192.0.2.10"
boot="kubekiln boot -d flatcar -e cluster/kube-env -e cluster/kube-master-certs --set NODE_NAME=master-1 --set NODE_IP=192.0.2.10"
$init cluster 2>/dev/null
kubekiln bundle build -e cluster/kube-env -o cluster.tar.gz 2>/dev/null
compare 15 5 "sh -e kubeadm-phases" "$boot --root out"{," -b cluster.tar.gz"} "$boot --root booted" "$init out"
