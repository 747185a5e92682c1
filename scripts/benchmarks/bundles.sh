# shellcheck shell=bash
# Times building, merging and verifying a bundle against tar, cp and openssl. GIGABYTES is the size of the
# image layers (1 by default). Needs four times that space in TMPDIR.
: "${GIGABYTES:=1}" "${project:?}"
kubekiln list images -e kube-env --all-distros |
  "$project/scripts/benchmarks/random-images.py" images $((GIGABYTES * 1000000000))
cp "$(command -v kubelet)" .
build="kubekiln bundle build -e kube-env -d flatcar"
$build -o small.tar.gz 2>/dev/null
$build --images images -o large.tar.gz 2>/dev/null

# tar takes half a minute for each gigabyte.
if [ "$GIGABYTES" = 1 ]; then
  compare 3 1 "tar czf out images" "$build --images images -o out"
  compare 3 1 "tar czf out kubelet" "$build --binary kubelet=kubelet -o out"
fi

# The next bundle has another image of the API server.
next=(-e kube-env -d flatcar --set KUBE_API_SERVER_DOCKER_TAG=next)
changed=$(kubekiln list images "${next[@]}" | grep kube-apiserver)
"$project/scripts/benchmarks/random-images.py" changed $((GIGABYTES * 50000000)) <<<"$changed"
kubekiln bundle build "${next[@]}" --images images --images changed -o next.tar.gz 2>/dev/null
kubekiln bundle delta next.tar.gz --base large.tar.gz -o delta.tar.gz 2>/dev/null
rm next.tar.gz
blobs=$(cat changed/blobs/sha256/* | wc -c)
printf 'a delta for %d bytes of changed blobs has %d bytes more\n\n' "$blobs" $(($(stat -c %s delta.tar.gz) - blobs))
compare 5 1 "sh -c 'cp -r images out && sync'" "$build --images images -o out" \
  "kubekiln bundle merge delta.tar.gz --base large.tar.gz -o out"
compare 3 1 "openssl dgst -sha256 large.tar.gz" "kubekiln bundle verify large.tar.gz"
compare 15 10 "kubekiln render -e kube-env -b "{small,large}.tar.gz
rm -rf images large.tar.gz
