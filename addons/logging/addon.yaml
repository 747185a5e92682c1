summary: Sends every container's log to your Elasticsearch, by Fluent Bit
when: ENABLE_NODE_LOGGING and LOGGING_DESTINATION == "elasticsearch"
settings:
  ENABLE_NODE_LOGGING:
    meaning: Whether every node sends its containers' logs to LOGGING_DESTINATION.
    type: boolean
    default: false
  LOGGING_DESTINATION:
    meaning: Where logs go. Any other value than the default leaves the addon off.
    default: elasticsearch
    warn:
      rule: retired-setting
      when: ENABLE_NODE_LOGGING and LOGGING_DESTINATION != "elasticsearch"
      because: no addon sends logs to {{ LOGGING_DESTINATION }}
      hint: use elasticsearch, or turn ENABLE_NODE_LOGGING off
  LOGGING_ELASTICSEARCH_HOST:
    meaning: The Elasticsearch server, which you run. The default is a Service in kube-system.
    type: host
    default: elasticsearch-logging
  LOGGING_ELASTICSEARCH_PORT:
    meaning: Its port.
    type: port
    default: 9200
  LOGGING_ELASTICSEARCH_CA:
    meaning: The CA of its certificate, in PEM.
    refuse:
      when: '"-----BEGIN CERTIFICATE-----" not in LOGGING_ELASTICSEARCH_CA'
      because: it is no certificate in PEM
      hint: give the text of the file, not its path
  LOGGING_ELASTICSEARCH_TLS:
    meaning: Whether it is reached by HTTPS. Defaults to true with a CA or a user.
    type: boolean
    derive: "{{ LOGGING_ELASTICSEARCH_CA is defined or LOGGING_ELASTICSEARCH_USER is defined }}"
  LOGGING_ELASTICSEARCH_USER:
    meaning: The user to sign in as.
    example: fluent-bit
    secret: false
  LOGGING_ELASTICSEARCH_PASSWORD:
    meaning: That user's password. The pods read a new one when they restart.
    required: true
    warn:
      when: LOGGING_ELASTICSEARCH_USER is not defined
      because: it is not used without a user
      hint: set LOGGING_ELASTICSEARCH_USER
  LOGGING_INDEX_PREFIX:
    meaning: The start of each day's index name.
    default: logstash
    refuse:
      when: LOGGING_INDEX_PREFIX != LOGGING_INDEX_PREFIX | lower or " " in LOGGING_INDEX_PREFIX
      because: an index name has no capitals and no spaces
      hint: write it as in cluster-logs
  FLUENT_BIT_VERSION:
    meaning: The tag of the Fluent Bit image.
    type: tag
    default: 5.1.1
