format: 1
kinds: [podtolerationrestriction.admission.k8s.io/v1alpha1/Configuration]
unknown_fields: ignored
rules:
  .default.* .whitelist.*:
    .key:
      - {form: qualified}
      - {unless: {.operator: Exists}, required: true, hint: "give a key, or write `operator: Exists` to match all keys"}
    .operator: {one_of: [Equal, Exists]}
    .value: [{form: label-value}, {when: {.operator: Exists}, set: false, hint: remove the value}]
    .effect:
      - {one_of: [NoSchedule, PreferNoSchedule, NoExecute]}
      - {when: {.tolerationSeconds: {written: true}}, required: true, one_of: [NoExecute]}
