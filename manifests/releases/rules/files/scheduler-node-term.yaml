# One node selector term in the `addedAffinity` of the scheduler's NodeAffinity plugin.
format: 1
rules:
  .matchExpressions.*:
    .key: {required: true, form: qualified}
    .operator: {required: true, one_of: [In, NotIn, Exists, DoesNotExist, Gt, Lt]}
    .values:
      - {when: {.operator: [In, NotIn, Gt, Lt]}, required: true}
      - {when: {.operator: [Exists, DoesNotExist]}, set: false}
      - {when: {.operator: [Gt, Lt]}, .@count: {max: 1}, .*: {required: true, form: integer}}
      - .*: {form: label-value}
  .matchFields.*:
    .operator: {required: true, one_of: [In, NotIn]}
    .values: {required: true, .@count: {max: 1}}
