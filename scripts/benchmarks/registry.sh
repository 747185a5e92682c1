# shellcheck shell=bash
# Times `bundle push` and `bundle build --pull` of 20 images against skopeo in a loop, on a real
# registry with TLS and a round trip of 50 ms. MEGABYTES is the size of all layers (100 by default),
# and ROUNDS the number of runs of which the median counts (1 by default).
: "${MEGABYTES:=100}" "${ROUNDS:=1}" "${project:?}" "${tools:?}"
seq -f 'registry.example/app-%g:1' 20 >names
"$project/scripts/benchmarks/random-images.py" images $((MEGABYTES * 1000000)) <names

# addon NAME: writes an addon that needs the images on standard input.
addon() {
  mkdir -p "catalog/addons/$1"
  jq -Rn '{apiVersion: "v1", kind: "Pod", metadata: {name: "app"},
    spec: {containers: [inputs] | to_entries | map({name: "app-\(.key)", image: .value})}}' >"catalog/addons/$1/pod.yaml"
}
addon local <names
sed 's|^|127.0.0.1:5001/kubekiln/|' names | addon remote
kubekiln bundle build -c catalog --addon local --images images -o local.tar.gz 2>/dev/null

# timed NAME COMMAND...: appends the command's time and peak memory to times-NAME.
timed() {
  local start=${EPOCHREALTIME/./}
  env time -q -o memory -f %M "${@:2}" >/dev/null 2>log || { cat log >&2; exit 1; }
  echo "$((${EPOCHREALTIME/./} - start)) $(<memory)" >>"times-$1"
}

registry_rounds() {
  local key=(-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes)
  # The newest skopeo. Debian's opens a connection for each request, and is much slower.
  local skopeo=("$tools/../skopeo/bin/skopeo" --insecure-policy)
  ip link set lo up
  # skopeo keeps a cache there.
  mount -t tmpfs tmpfs /var/lib
  mkdir certs
  openssl req -x509 "${key[@]}" -subj /CN=ca -keyout ca.key -out certs/ca.crt 2>/dev/null
  openssl req -x509 "${key[@]}" -subj /CN=registry -CA certs/ca.crt -CAkey ca.key -keyout server.key -out server.crt \
    -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE 2>/dev/null
  echo '{version: "0.1", storage: {filesystem: {rootdirectory: storage}},
    http: {addr: "127.0.0.1:5000", tls: {certificate: server.crt, key: server.key}}}' >registry.yaml
  "$tools/../bookworm/usr/bin/docker-registry" serve registry.yaml >registry.log 2>&1 &
  "$project/scripts/benchmarks/delay.py" 5001 5000 50 &
  timeout 60 bash -c 'until : </dev/tcp/127.0.0.1/5000 && : </dev/tcp/127.0.0.1/5001; do sleep 0.2; done' 2>/dev/null
  for _ in $(seq "$ROUNDS"); do
    rm -rf storage pulled cache
    timed push-skopeo xargs -a names -I{} \
      "${skopeo[@]}" copy --dest-cert-dir certs oci:images:{} docker://127.0.0.1:5001/skopeo/{}
    rm -r storage
    timed push-kubekiln kubekiln bundle push local.tar.gz 127.0.0.1:5001/kubekiln --registry-ca certs/ca.crt
    timed pull-skopeo xargs -a names -I{} \
      "${skopeo[@]}" copy --src-cert-dir certs docker://127.0.0.1:5001/kubekiln/{} oci:pulled:{}
    timed pull-kubekiln kubekiln bundle build -c catalog --addon remote --pull --registry-ca certs/ca.crt \
      --cache cache -o remote.tar.gz
    diff <(ls images/blobs/sha256) <(ls pulled/blobs/sha256) >&2
  done
}

export -f timed registry_rounds
ROUNDS=$ROUNDS project=$project tools=$tools \
  unshare --net --pid --fork --kill-child --mount-proc bash -euo pipefail -c registry_rounds
for step in push pull; do
  for tool in skopeo kubekiln; do echo "$(sort -n "times-$step-$tool" | sed -n "$((ROUNDS / 2 + 1))p") $tool"; done |
    awk -v step="$step" 'NR == 1 { peer = $1 }
      { printf "%9.1f %8.3f %8.1f  %s, %s of 20 images\n", $1 / 1000, $1 / peer, $2 / 1024, $3, step }'
  echo
done
rm -rf images storage pulled cache ./*.tar.gz
