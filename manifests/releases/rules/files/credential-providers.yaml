# The kubelet's --image-credential-provider-config.
format: 1
kinds:
  - kubelet.config.k8s.io/v1/CredentialProviderConfig
  - kubelet.config.k8s.io/v1beta1/CredentialProviderConfig
  - kubelet.config.k8s.io/v1alpha1/CredentialProviderConfig
unknown_fields: ignored until 1.31
rules:
  .providers: {required: true}
  .providers.*.name: {unique: true, since: "1.33"}
  .providers.*:
    .name: {required: true, pattern: "[^/ ]+", wanted: "a file name without `/` or spaces", none_of: [".", ".."]}
    .apiVersion:
      required: true
      one_of:
        - credentialprovider.kubelet.k8s.io/v1
        - credentialprovider.kubelet.k8s.io/v1beta1
        - credentialprovider.kubelet.k8s.io/v1alpha1
    .matchImages: {required: true}
    .matchImages.*:
      pattern: '([^/]*@)?([^/:\s\\^`{|}]*|[^/\s]*:\d*|\[[^/]*\])([/?#].*)?'
      wanted: a host with an optional port and path, such as *.example.com:5000/team
    .defaultCacheDuration: {required: true, min: 0}
    .tokenAttributes:
      - since: "1.33"
        requires: {gate.KubeletServiceAccountTokenForCredentialProviders: set, .apiVersion: credentialprovider.kubelet.k8s.io/v1}
        .serviceAccountTokenAudience .requireServiceAccount: {required: true}
        .cacheType:
          - {required: true, one_of: [ServiceAccount, Token], since: "1.34"}
        .requiredServiceAccountAnnotationKeys: {requires: [.requireServiceAccount]}
        .requiredServiceAccountAnnotationKeys.* .optionalServiceAccountAnnotationKeys.*:
          {required: true, form: any-case-qualified, unique: true}
        .optionalServiceAccountAnnotationKeys.*: {none_of: [.requiredServiceAccountAnnotationKeys.*]}
