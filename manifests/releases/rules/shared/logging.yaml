# Logging, in all five programs of Kubernetes.
format: 1
sources:
  .logging.format: --logging-format
  .logging.flushFrequency: --log-flush-frequency
  .logging.verbosity: --v
  .logging.options.text.splitStream: --log-text-split-stream
  .logging.options.text.infoBufferSize: --log-text-info-buffer-size
  .logging.options.json.splitStream: --log-json-split-stream
  .logging.options.json.infoBufferSize: --log-json-info-buffer-size
rules:
  .logging.format:
    - {required: true, one_of: [text, json]}
    - {when: {gate.LoggingBetaOptions: false}, none_of: [json]}
  .logging.flushFrequency: {above: 0}
  .logging.verbosity: {max: 2147483647}
  .logging.options.text.splitStream .logging.options.text.infoBufferSize: {requires: {gate.LoggingAlphaOptions: true}}
  .logging.options.json.splitStream .logging.options.json.infoBufferSize: {requires: {gate.LoggingAlphaOptions: true}}
  # The flag is a text and the field is a list, so neither is the other's source.
  --vmodule .logging.vmodule: {excludes: {.logging.format: json}}
  --vmodule.*: {pattern: '[^=]+=\d+', wanted: "a file pattern and a level, such as `server*=4`"}
  .logging.vmodule.*.filePattern: {required: true, pattern: '[^=,]+', wanted: "free of `=` and `,`"}
  --vmodule.@values .logging.vmodule.*.verbosity: {max: 2147483647}
