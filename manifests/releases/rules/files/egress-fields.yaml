# The usual form of the file, to which egress.yaml leads.
format: 1
kinds: [apiserver.k8s.io/v1beta1/EgressSelectorConfiguration, apiserver.k8s.io/v1alpha1/EgressSelectorConfiguration]
unknown_fields: ignored until 1.31
rules:
  .egressSelections.*.name.@lowercase: {required: true, unique: true}
  .egressSelections.*:
    # `master` is the earlier name of `controlplane`, and the only name whose case matters.
    .name.@lowercase: {unless: {.name: master}, one_of: [cluster, controlplane, etcd]}
    .name: {when: {.name: master}, excludes: {$.egressSelections.*.name.@lowercase: controlplane}}
    .connection:
      required: true
      .proxyProtocol: {required: true, one_of: [Direct, GRPC, HTTPConnect]}
      .transport:
        - {when: {.proxyProtocol: Direct}, written: false, hint: remove it}
        - when: {.proxyProtocol: HTTPConnect}
          required: true
          .tcp:
            - {unless: [.uds], required: true, hint: give `tcp` or `uds`}
            # An http URL passes the API server's validation, and then crashes it.
            - .url: {required: true, pattern: 'https://.*', wanted: an https URL}
              .tlsConfig:
                required: true
                .clientCert .clientKey: {required: true}
                .caBundle .clientCert .clientKey: {file: any}
      .transport.uds:
        - {when: {.proxyProtocol: GRPC}, required: true}
        - {when: {.proxyProtocol: HTTPConnect}, excludes: [.transport.tcp]}
        - .udsName: {required: true}
