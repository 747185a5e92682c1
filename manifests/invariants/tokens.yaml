# Invariants that keep existing service account tokens valid for pods and other clients.
format: 1

token-issuer:
  what: the issuer of service account tokens
  program: kube-apiserver
  flag: service-account-issuer
  type: items
  loses: the API server would answer every existing token with 401
  hint: >-
    set SERVICEACCOUNT_ISSUER to the old issuer; or accept both, by passing the other issuer as
    `--service-account-issuer` in APISERVER_EXTRA_ARGS
token-audiences:
  rule: token-issuer
  what: the audience of service account tokens
  program: kube-apiserver
  flag: api-audiences
  default_flag: service-account-issuer
  type: items
  loses: the API server would answer existing tokens with 401
  hint: list the old audiences too, with `--api-audiences` in APISERVER_EXTRA_ARGS
token-keys:
  what: the keys that verify service account tokens
  program: kube-apiserver
  flag: service-account-key-file
  type: public-keys
  loses: the API server would answer tokens signed by the old key with 401
  hint: keep the old key's file, with `--service-account-key-file` in APISERVER_EXTRA_ARGS
