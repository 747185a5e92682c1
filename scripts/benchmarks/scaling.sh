# shellcheck shell=bash
# Times growing numbers of images, patches and patch entries at two sizes, the second ten times the
# first. Then measures the memory that a diff of two large catalogs needs, on one distro and on all.
: "${project:?}"
lines() { seq "$1" | sed "s|.*|$2|"; }
map='{apiVersion: v1, kind: ConfigMap, metadata: {name: a&, namespace: default}'
for size in 300 3000; do
  mkdir -p "images-$size/addons/a"
  { echo "images:" && lines $size "- registry.example/image-&:1"; } >"images-$size/addons/a/addon.yaml"
  lines 1 "$map}" >"images-$size/addons/a/a.yaml"
  lines $size "registry.example/image-&:1" | "$project/scripts/benchmarks/random-images.py" "layout-$size" $((size * 1000))
done
build="kubekiln bundle build -e kube-env --addon a -o out"
compare 5 1 "$build -c images-300 --images layout-300" "$build -c images-3000 --images layout-3000"

for size in 500 5000; do
  mkdir -p "documents-$size/addons/a" "entries-$size/manifests" "patches-$size/"{,distros/cos/}addons/a
  lines $size "--- $map}" >"documents-$size/addons/a/a.yaml"
  lines $size "--- $map, data: {a: b}}" >"documents-$size/addons/a/a.patch.yaml"
  { printf 'spec:\n  containers:\n  - name: etcd\n    env:\n' && lines $size "    - {name: V&, value: a}"; } \
    >"entries-$size/manifests/etcd.patch.yaml"
  for number in $(seq $((size / 10))); do
    echo "${map/&/$number}}" >"patches-$size/addons/a/a$number.yaml"
    echo "data: {a: b}" >"patches-$size/distros/cos/addons/a/a$number.patch.yaml"
  done
done
compare 5 1 "kubekiln render a -e kube-env -c documents-"{500,5000}
compare 5 1 "kubekiln render etcd -e kube-env -c entries-"{500,5000}
compare 5 1 "kubekiln diff --templates generic cos -e kube-env -c patches-"{500,5000}

mkdir -p {old,new}/addons/a
echo "when: true" | tee {old,new}/addons/a/addon.yaml >/dev/null
lines 4000 "--- $map, data: {$(lines 100 "key&: text," | tr '\n' ' ')}}" | tee old/addons/a/a.yaml |
  sed '1s/text/other/' >new/addons/a/a.yaml
compare 3 1 "kubekiln diff -e kube-env --from old --to new"{" -d debian",}
