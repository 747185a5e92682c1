summary: Sends every container's log to your Elasticsearch, using Fluent Bit
when: ENABLE_NODE_LOGGING and LOGGING_DESTINATION == "elasticsearch"
settings:
  ENABLE_NODE_LOGGING:
    meaning: Whether every node sends its containers' logs to LOGGING_DESTINATION.
    type: boolean
    default: false
  LOGGING_DESTINATION:
    meaning: Where logs go. Any value other than elasticsearch leaves the addon off.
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
    meaning: The port of the Elasticsearch server.
    type: port
    default: 9200
  LOGGING_ELASTICSEARCH_CA:
    meaning: The CA that signed the Elasticsearch server's certificate, in PEM.
    refuse:
      when: '"-----BEGIN CERTIFICATE-----" not in LOGGING_ELASTICSEARCH_CA'
      because: it is not a PEM certificate
      hint: give the text of the file, not its path
  LOGGING_ELASTICSEARCH_TLS:
    meaning: Whether to connect to Elasticsearch over HTTPS. Defaults to true if a CA or a user is set.
    type: boolean
    derive: "{{ LOGGING_ELASTICSEARCH_CA is defined or LOGGING_ELASTICSEARCH_USER is defined }}"
  LOGGING_ELASTICSEARCH_USER:
    meaning: The Elasticsearch user to sign in as.
    example: fluent-bit
    secret: false
  LOGGING_ELASTICSEARCH_PASSWORD:
    meaning: The Elasticsearch user's password. The pods pick up a new password when they restart.
    required: true
    warn:
      when: LOGGING_ELASTICSEARCH_USER is not defined
      because: it is not used without a user
      hint: set LOGGING_ELASTICSEARCH_USER
  LOGGING_INDEX_PREFIX:
    meaning: The prefix of each day's index name.
    default: logstash
    refuse:
      when: LOGGING_INDEX_PREFIX != LOGGING_INDEX_PREFIX | lower or " " in LOGGING_INDEX_PREFIX
      because: an index name cannot contain upper-case letters or spaces
      hint: use a name such as cluster-logs
  FLUENT_BIT_VERSION:
    meaning: The tag of the Fluent Bit image.
    type: tag
    default: 5.1.1
