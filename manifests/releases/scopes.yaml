# The cluster-scoped built-in kinds of all releases, by API group. Every other built-in kind is
# namespaced. A custom resource gets its scope from its CustomResourceDefinition.
cluster_wide:
  core: [ComponentStatus, Namespace, Node, PersistentVolume]
  admissionregistration.k8s.io:
    - MutatingAdmissionPolicy
    - MutatingAdmissionPolicyBinding
    - MutatingWebhookConfiguration
    - ValidatingAdmissionPolicy
    - ValidatingAdmissionPolicyBinding
    - ValidatingWebhookConfiguration
  apiextensions.k8s.io: [CustomResourceDefinition]
  apiregistration.k8s.io: [APIService]
  authentication.k8s.io: [SelfSubjectReview, TokenReview]
  authorization.k8s.io: [SelfSubjectAccessReview, SelfSubjectRulesReview, SubjectAccessReview]
  certificates.k8s.io: [CertificateSigningRequest, ClusterTrustBundle]
  flowcontrol.apiserver.k8s.io: [FlowSchema, PriorityLevelConfiguration]
  internal.apiserver.k8s.io: [StorageVersion]
  networking.k8s.io: [IPAddress, IngressClass, ServiceCIDR]
  node.k8s.io: [RuntimeClass]
  rbac.authorization.k8s.io: [ClusterRole, ClusterRoleBinding]
  resource.k8s.io: [DeviceClass, DeviceTaintRule, ResourcePoolStatusRequest, ResourceSlice]
  scheduling.k8s.io: [PriorityClass]
  storage.k8s.io: [CSIDriver, CSINode, StorageClass, VolumeAttachment, VolumeAttributesClass]
  storagemigration.k8s.io: [StorageVersionMigration]
