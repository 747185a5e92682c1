# shellcheck shell=bash
# Shows how render time grows: times each kind of input at two sizes, the second eight times the
# first.
grow() {
  local name=$1 line=$2 arguments=$3 finish=${4:-cat} size
  for size in 10000 80000; do
    seq $size | sed "s/.*/$line/" | sh -c "$finish" >"$name-$size"
    seq $size | sed 's/.*/KEY_&=value/' >"keys-$size"
  done
  arguments=${arguments//INPUT/$name-SIZE}
  compare 5 1 "kubekiln render ${arguments//SIZE/10000}" "kubekiln render ${arguments//SIZE/80000}"
}
grow yaml-keys "KEY_&: 'value'" "-e kube-env -e INPUT"
grow shell-keys "readonly KEY_&='value'" "-e kube-env -e INPUT"
grow systemd-keys "KEY_&=two words" "-e kube-env -e INPUT"
grow documents "--- {apiVersion: v1, kind: ConfigMap, metadata: {name: a&}, data: {a: \$KEY_&}}" "-e keys-SIZE -f INPUT --syntax envsubst"
grow json-keys '"KEY_&": "value",' "-e kube-env -e INPUT" "tr -d '\\n' | sed 's/^/{/; s/,$/}\\n/'"
grow tera-holes "{{ KEY_& }}" "-e keys-SIZE -f INPUT --syntax tera"
