# shellcheck shell=bash
# Renders many copies of a 100-line template in three ways: as a Helm chart, as loose files and as
# an addon in a catalog.
template=$(<"${project:?}/scripts/benchmarks/workload.yaml.tera")
# Helm needs `quote` where a value might be read as a number.
chart_template=$(sed -E 's/\{\{ ([A-Z_]+) \}\}/{{ .Values.\1 }}/g; s/(value: \{\{ [^ ]+)/\1 | quote/
  s/\{% if ([A-Z_]+) == ("[a-z]+") %\}/{{- if eq .Values.\1 \2 }}/; s/\{% end(if|for) %\}/{{- end }}/
  s/\{% for zone in ([A-Z_]+) .*/{{- range splitList "," .Values.\1 }}/; s/\{\{ zone \}\}/{{ . }}/' <<<"$template")
cat >values.yaml <<END
KUBERNETES_VERSION: '1.34.3'
APP_NAMESPACE: apps
APP_REGISTRY: registry.example/apps
APP_TAG: v2.4.1
APP_REPLICAS: '3'
APP_PORT: '8080'
APP_LOG_LEVEL: info
APP_WORKERS: '4'
APP_CPU: 250m
APP_MEMORY: 256Mi
APP_METRICS: enabled
APP_ZONES: north,south,west
END

# Normalizes objects for comparison: parses them with kubectl, then sorts the keys and the objects.
objects() {
  kubectl patch --local -f - --type merge -p '{}' -o json | jq -cS . | sort
}

for count in 20 200 2000; do
  mkdir -p "chart-$count/templates" "catalog-$count/addons/apps"
  printf 'apiVersion: v2\nname: apps\nversion: 1.0.0\n' >"chart-$count/Chart.yaml"
  for number in $(seq "$count"); do
    echo "${template//NUMBER/$number}" >"catalog-$count/addons/apps/app-$number.yaml.tera"
    echo "${chart_template//NUMBER/$number}" >"chart-$count/templates/app-$number.yaml"
  done
  commands=("helm template chart-$count -f values.yaml"
    "kubekiln render -e values.yaml -f catalog-$count/addons/apps"
    "kubekiln render -e values.yaml -c catalog-$count apps")

  ${commands[0]} | objects >expected
  [ "$(wc -l <expected)" = $((2 * count)) ]
  for command in "${commands[@]:1}"; do $command | objects | diff expected - >&2; done
  compare 15 $((count > 200 ? 1 : 5)) "${commands[@]}"
done
