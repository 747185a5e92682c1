//! What the API server asks of single fields, although its schema does not say so.

use super::forms::*;

#[derive(Clone, Copy)]
pub enum Limit {
    /// Of a text, or of each text in a list.
    Spelt(Form),
    /// Of a number. One that is left out counts as 0, if the schema requires it.
    Within(i64, i64),
    Among(&'static [&'static str]),
    Keys(Form),
    /// Of each value in a map.
    Values(Form),
}

use Limit::*;

const MOST: i64 = i32::MAX as i64;
const COUNT: Limit = Within(0, MOST);
const POSITIVE: Limit = Within(1, MOST);
const PORT: Limit = Within(1, 65535);
const LABELS: &[Limit] = &[Keys(QUALIFIED), Values(LABEL_VALUE)];

/// By the last part of the type's name, and the field.
#[rustfmt::skip]
pub fn of(owner: &str, field: &str) -> &'static [Limit] {
    match (owner, field) {
        ("ObjectMeta", "labels") | ("LabelSelector", "matchLabels") | ("PodSpec", "nodeSelector")
        | ("ServiceSpec" | "ReplicationControllerSpec", "selector") => LABELS,
        ("ObjectMeta", "annotations") => &[Keys(ANY_CASE_QUALIFIED)],
        ("ConfigMap" | "Secret", "data" | "binaryData" | "stringData") => &[Keys(DATA_KEY)],
        ("ResourceRequirements", "limits" | "requests") => &[Keys(RESOURCE)],

        ("Container" | "Volume" | "ServicePort" | "EndpointPort", "name") | ("PodSpec", "hostname" | "subdomain")
        | ("RuntimeClass", "handler") | ("IngressServiceBackend", "name") => &[Spelt(LABEL)],
        ("PodSpec", "serviceAccountName" | "priorityClassName" | "nodeName" | "runtimeClassName")
        | ("PersistentVolumeClaimSpec" | "PersistentVolumeSpec", "storageClassName")
        | ("ConfigMapKeySelector" | "SecretKeySelector", "name") | ("IngressSpec", "ingressClassName") => &[Spelt(SUBDOMAIN)],
        ("IngressRule", "host") | ("IngressTLS", "hosts")
        | ("ServiceSpec", "externalName") | ("HostAlias", "hostnames") => &[Spelt(HOST)],
        ("LabelSelectorRequirement" | "NodeSelectorRequirement" | "Toleration" | "Taint", "key") | ("PodAffinityTerm", "topologyKey") => &[Spelt(QUALIFIED)],
        ("StorageClass", "provisioner") => &[Spelt(ANY_CASE_QUALIFIED)],
        ("LabelSelectorRequirement", "values") | ("Taint", "value") => &[Spelt(LABEL_VALUE)],
        ("ContainerPort" | "ServiceBackendPort", "name") => &[Spelt(PORT_NAME)],
        ("ConfigMapKeySelector" | "SecretKeySelector", "key") => &[Spelt(DATA_KEY)],
        ("EnvVar", "name") => &[Spelt(VARIABLE)],
        ("RoleRef", "name") | ("CrossVersionObjectReference", "kind" | "name") => &[Spelt(SEGMENT)],
        ("HostAlias" | "EndpointAddress", "ip") | ("PodDNSConfig", "nameservers") | ("ServiceSpec", "externalIPs")
        | ("KubeletConfiguration", "clusterDNS") => &[Spelt(IP)],
        ("ServiceSpec", "clusterIP" | "clusterIPs") => &[Spelt(CLUSTER_IP)],
        ("IPBlock", "cidr" | "except") | ("ServiceSpec", "loadBalancerSourceRanges") => &[Spelt(CIDR)],
        ("HostPathVolumeSource" | "LocalVolumeSource", "path") => &[Spelt(NO_WAY_UP)],
        ("NFSVolumeSource", "path") => &[Spelt(ABSOLUTE)],
        ("VolumeMount", "subPath" | "subPathExpr") | ("KeyToPath" | "DownwardAPIVolumeFile", "path") => &[Spelt(RELATIVE)],
        ("ObjectFieldSelector", "fieldPath") => &[Spelt(POD_FIELD)],
        ("ResourceFieldSelector", "resource") => &[Spelt(CONTAINER_RESOURCE)],
        ("KubeletConfiguration", "evictionHard" | "evictionSoft" | "kubeReserved" | "systemReserved") => &[Values(THRESHOLD)],
        ("CronJobSpec", "schedule") => &[Spelt(SCHEDULE)],

        ("HTTPGetAction" | "TCPSocketAction" | "NetworkPolicyPort", "port") => &[PORT, Spelt(PORT_NAME)],
        ("ServicePort", "targetPort") => &[Within(0, 65535), Spelt(PORT_NAME)],
        ("ContainerPort", "containerPort") | ("NetworkPolicyPort", "endPort")
        | ("ServicePort" | "GRPCAction" | "ServiceReference", "port") => &[PORT],
        ("ContainerPort", "hostPort") | ("ServiceBackendPort", "number")
        | ("KubeletConfiguration", "port" | "readOnlyPort" | "healthzPort") => &[Within(0, 65535)],
        ("RollingUpdateDeployment" | "PodDisruptionBudgetSpec",
         "maxSurge" | "maxUnavailable" | "minAvailable") => &[COUNT, Spelt(PERCENT)],
        ("Probe", "initialDelaySeconds" | "timeoutSeconds" | "periodSeconds" | "successThreshold" | "failureThreshold")
        | ("DeploymentSpec" | "DaemonSetSpec" | "ReplicaSetSpec" | "ReplicationControllerSpec" | "StatefulSetSpec",
           "replicas" | "minReadySeconds")
        | ("DeploymentSpec" | "DaemonSetSpec", "revisionHistoryLimit") | ("RollingUpdateStatefulSetStrategy", "partition")
        | ("JobSpec", "parallelism" | "completions" | "backoffLimit" | "ttlSecondsAfterFinished")
        | ("CronJobSpec", "successfulJobsHistoryLimit" | "failedJobsHistoryLimit")
        | ("SecurityContext" | "PodSecurityContext", "runAsUser" | "runAsGroup" | "fsGroup" | "supplementalGroups")
        | ("HorizontalPodAutoscalerSpec", "minReplicas") | ("KubeletConfiguration", "maxPods" | "podsPerCore") => &[COUNT],
        ("JobSpec", "activeDeadlineSeconds") | ("CronJobSpec", "startingDeadlineSeconds") => &[Within(0, i64::MAX)],
        ("PodSpec", "activeDeadlineSeconds") | ("DeploymentSpec", "progressDeadlineSeconds")
        | ("TopologySpreadConstraint", "maxSkew" | "minDomains") | ("MetricTarget", "averageUtilization")
        | ("HorizontalPodAutoscalerSpec", "maxReplicas") => &[POSITIVE],
        ("WeightedPodAffinityTerm" | "PreferredSchedulingTerm", "weight") => &[Within(1, 100)],
        ("KubeletConfiguration", "imageGCHighThresholdPercent" | "imageGCLowThresholdPercent") => &[Within(0, 100)],
        ("ValidatingWebhook" | "MutatingWebhook", "timeoutSeconds") => &[Within(1, 30)],
        ("ServiceAccountTokenProjection", "expirationSeconds") => &[Within(600, 1 << 32)],
        ("ConfigMapVolumeSource" | "SecretVolumeSource" | "ProjectedVolumeSource" | "DownwardAPIVolumeSource", "defaultMode")
        | ("KeyToPath" | "DownwardAPIVolumeFile", "mode") => &[Within(0, 0o777)],

        ("LabelSelectorRequirement", "operator") => &[Among(&["In", "NotIn", "Exists", "DoesNotExist"])],
        ("Subject", "kind") => &[Among(&["ServiceAccount", "User", "Group"])],
        ("RoleRef", "kind") => &[Among(&["Role", "ClusterRole"])],
        ("RoleRef", "apiGroup") => &[Among(&["rbac.authorization.k8s.io"])],
        ("Container", "restartPolicy") => &[Among(&["Always", "Never", "OnFailure"])],
        ("MetricSpec", "type") => &[Among(&["ContainerResource", "External", "Object", "Pods", "Resource"])],
        ("MetricTarget", "type") => &[Among(&["AverageValue", "Utilization", "Value"])],
        ("CustomResourceDefinitionSpec", "scope") => &[Among(&["Cluster", "Namespaced"])],
        ("JSONSchemaProps", "type") => &[Among(&["array", "boolean", "integer", "number", "object", "string"])],
        ("KubeletConfiguration", "cgroupDriver") => &[Among(&["cgroupfs", "systemd"])],
        ("KubeletConfiguration", "hairpinMode") => &[Among(&["hairpin-veth", "none", "promiscuous-bridge"])],
        ("KubeletConfiguration", "cpuManagerPolicy") => &[Among(&["none", "static"])],
        ("KubeletAuthorization", "mode") => &[Among(&["AlwaysAllow", "Webhook"])],
        _ => &[],
    }
}

/// Whether a field must be given, where the server does not go by its own schema.
#[rustfmt::skip]
pub fn is_required(owner: &str, field: &str) -> Option<bool> {
    match (owner, field) {
        ("Container", "image") | ("PodTemplateSpec" | "JobTemplateSpec", "spec") | ("ReplicationControllerSpec" | "ReplicaSetSpec", "template")
        | ("PersistentVolumeClaimSpec" | "PersistentVolumeSpec", "accessModes") | ("SecretVolumeSource", "secretName")
        | ("ConfigMapVolumeSource" | "ConfigMapKeySelector" | "SecretKeySelector" | "ConfigMapEnvSource" | "SecretEnvSource"
           | "ConfigMapProjection" | "SecretProjection", "name") | ("ExecAction", "command") => Some(true),
        ("RoleRef", "apiGroup") | ("StatefulSetSpec", "serviceName") | ("HTTPHeader" | "Sysctl", "value")
        | ("LimitRangeSpec", "limits") | ("CSINodeSpec", "drivers") | ("EndpointSlice", "endpoints")
        | ("PodFailurePolicy", "rules") | ("TokenRequest", "audience") | ("ProjectedVolumeSource", "sources") => Some(false),
        _ => None,
    }
}

/// The fields of which a type must have exactly one.
pub fn alternatives(owner: &str) -> &'static [&'static str] {
    match owner {
        "Probe" => &["httpGet", "tcpSocket", "exec", "grpc"],
        "LifecycleHandler" => &["exec", "httpGet", "tcpSocket", "sleep"],
        "EnvVarSource" => {
            &["fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"]
        }
        "EnvFromSource" => &["configMapRef", "secretRef"],
        "DownwardAPIVolumeFile" => &["fieldRef", "resourceFieldRef"],
        "IngressBackend" => &["service", "resource"],
        "ServiceBackendPort" => &["number", "name"],
        "WebhookClientConfig" => &["service", "url"],
        _ => &[],
    }
}
