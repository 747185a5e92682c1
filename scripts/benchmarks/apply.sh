# shellcheck shell=bash
# Times applying 200 objects to a real API server against `kubectl apply --server-side`: when all of
# them are new, when none has changed, when a tenth have changed, and when all have changed.

# manifests TOOL ROUND CHANGED: writes 50 each of four kinds. The first CHANGED of each get a new value.
manifests() {
  local number metadata
  mkdir -p "$1/addons/round-$2"
  for number in $(seq 50); do
    metadata="metadata: {name: app-$number, namespace: $1-$2, labels: {value: v$((number > $3 ? 0 : $3))}}"
    cat <<END
---
{apiVersion: v1, kind: ServiceAccount, $metadata}
---
{apiVersion: v1, kind: ConfigMap, $metadata, data: {level: info}}
---
{apiVersion: v1, kind: Service, $metadata, spec: {selector: {app: app-$number}, ports: [{port: 80}]}}
---
{apiVersion: apps/v1, kind: Deployment, $metadata, spec: {selector: {matchLabels: {app: app-$number}}, template: {
  metadata: {labels: {app: app-$number}},
  spec: {containers: [{name: app, image: "registry.example/app:1.0", ports: [{containerPort: 80}]}]}}}}
END
  done >"$1/addons/round-$2/all.yaml"
}

apply_rounds() {
  local round step tool start
  ip link set lo up
  export HOME=$PWD KUBECONFIG=$PWD/config
  openssl genrsa -out sa.key 2048 2>/dev/null
  echo 'benchmark,admin,1,system:masters' >tokens
  etcd --data-dir etcd >etcd.log 2>&1 &
  kube-apiserver --etcd-servers=http://127.0.0.1:2379 --cert-dir=certs --bind-address=127.0.0.1 \
    --advertise-address=192.0.2.10 --token-auth-file=tokens --service-cluster-ip-range=10.0.0.0/16 \
    --service-account-{issuer=benchmark,key-file=sa.key,signing-key-file=sa.key} >api.log 2>&1 &
  echo '{apiVersion: v1, kind: Config, current-context: a, contexts: [{name: a, context: {cluster: a, user: a}}],
    clusters: [{name: a, cluster: {server: "https://127.0.0.1:6443", certificate-authority: certs/apiserver.crt}}],
    users: [{name: a, user: {token: benchmark}}]}' >config
  timeout 120 sh -c 'until kubectl get namespace kube-system; do sleep 1; done' >/dev/null 2>&1
  for round in $(seq 7); do
    for tool in kubectl kubekiln; do kubectl create namespace "$tool-$round" >/dev/null; done
    for step in new:0 unchanged:0 tenth-changed:5 all-changed:50; do
      for tool in kubectl kubekiln; do
        manifests "$tool" "$round" "${step#*:}"
        command=(kubekiln apply -e kube-env --kubeconfig config --root root -c kubekiln "round-$round")
        [ "$tool" = kubekiln ] || command=(kubectl apply --server-side -f "kubectl/addons/round-$round")
        start=${EPOCHREALTIME/./}
        env time -q -o memory -f %M "${command[@]}" >/dev/null 2>log || { cat log >&2; exit 1; }
        echo "$((${EPOCHREALTIME/./} - start)) $(<memory)" >>"times-$tool-${step%:*}"
      done
    done
    rm -r kubekiln/addons
  done
}

export -f manifests apply_rounds
unshare --net --pid --fork --kill-child --mount-proc bash -euo pipefail -c apply_rounds
for step in unchanged tenth-changed all-changed new; do
  for tool in kubectl kubekiln; do echo "$(sort -n "times-$tool-$step" | sed -n 4p) $tool"; done |
    awk -v step="$step" 'NR == 1 { peer = $1 }
      { printf "%9.1f %8.3f %8.1f  %s apply, 200 objects, %s\n", $1 / 1000, $1 / peer, $2 / 1024, $3, step }'
  echo
done
