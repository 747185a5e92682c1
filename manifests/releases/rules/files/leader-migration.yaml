# The controller manager's --leader-migration-config.
format: 1
kinds:
  - controllermanager.config.k8s.io/v1/LeaderMigrationConfiguration
  - controllermanager.config.k8s.io/v1beta1/LeaderMigrationConfiguration
  - controllermanager.config.k8s.io/v1alpha1/LeaderMigrationConfiguration
unknown_fields: ignored until 1.31
rules:
  .leaderName .controllerLeaders.*.name .controllerLeaders.*.component: {required: true}
  .resourceLock:
    unless: {.apiVersion: controllermanager.config.k8s.io/v1}
    required: true
    .:
      - {when: [--leader-elect], one_of: [leases]}
      - {unless: [--leader-elect], one_of: [leases, endpoints]}
