# Keys for features that were removed or that only GCE had, each with advice on what to use instead.
# If such a key is turned on, kubekiln warns with this advice, unless a catalog declares the key or
# a template reads it.
ENABLE_CLUSTER_MONITORING: Heapster is gone; set ENABLE_METRICS_SERVER, and run Prometheus for history
ENABLE_CLUSTER_REGISTRY: the registry addon is gone; run a registry, and name it in KUBE_DOCKER_REGISTRY and KUBE_ADDON_REGISTRY
ENABLE_CLUSTER_LOGGING: no addon runs Elasticsearch; run your own, and set ENABLE_NODE_LOGGING to send logs to it
ENABLE_L7_LOADBALANCING: that load balancer is GCE-only; run an Ingress or Gateway controller
ENABLE_METADATA_AGENT: that agent is GCE-only; ENABLE_NODE_LOGGING runs Fluent Bit
ENABLE_METADATA_CONCEALMENT: that proxy is GCE-only; block the metadata address with a NetworkPolicy
ENABLE_CLUSTER_AUTOSCALER: that pod is GCE-only; run the cluster autoscaler of your platform as an addon
ENABLE_DEFAULT_STORAGE_CLASS: that storage class is GCE-only; set ENABLE_LOCAL_PATH_STORAGE, or run a storage provisioner as an addon
ENABLE_RESCHEDULER: the rescheduler is gone; give critical pods a priorityClassName
ENABLE_POD_SECURITY_POLICY: PodSecurityPolicy is gone; label namespaces for Pod Security admission
ENABLE_MANIFEST_URL: manifests are not fetched; put static pods in a catalog's manifests/
GCP_AUTHN_URL: that webhook is GCE-only; pass --authentication-token-webhook-config-file in APISERVER_EXTRA_ARGS
GCP_AUTHZ_URL: that webhook is GCE-only; pass --authorization-webhook-config-file in APISERVER_EXTRA_ARGS
KUBE_PASSWORD: basic authentication is gone; use client certificates or OIDC
KUBELET_TOKEN: kubelets no longer share a token; each has its own client certificate
