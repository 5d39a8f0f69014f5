# As validating.yaml. The operators need none of these, so an outage lets a request through, and the API server calls
# the service only for input that is not in its normal spelling already.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: windlass
webhooks:
  - name: postgresqls.database.windlass.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 3
    clientConfig:
      service: {name: webhooks, path: /mutate-database-windlass-dev-v1-postgresql}
    rules:
      - {apiGroups: [database.windlass.dev], apiVersions: [v1], resources: [postgresqls], operations: [CREATE, UPDATE]}
    matchConditions:
      - name: unusual-spelling
        expression: >-
          !(object.?spec.?deletionPolicy.orValue('Retain') in ['Retain', 'Delete']) ||
          !string(object.?spec.?storage.?size.orValue('')).matches('^([0-9.]+([MGT]i?)?)?$')
  - name: backups.database.windlass.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 3
    clientConfig:
      service: {name: webhooks, path: /mutate-database-windlass-dev-v1-backup}
    rules:
      - {apiGroups: [database.windlass.dev], apiVersions: [v1], resources: [backups], operations: [CREATE, UPDATE]}
    matchConditions:
      - name: unusual-spelling
        expression: >-
          !(object.?spec.?type.orValue('Full') in ['Full', 'Incremental'])
  - name: bitcoinnetworks.bitcoin.windlass.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 3
    clientConfig:
      service: {name: webhooks, path: /mutate-bitcoin-windlass-dev-v1-bitcoinnetwork}
    rules:
      - {apiGroups: [bitcoin.windlass.dev], apiVersions: [v1], resources: [bitcoinnetworks], operations: [CREATE, UPDATE]}
    matchConditions:
      - name: unusual-spelling
        expression: >-
          !(object.?spec.?implementation.orValue('btcd') in ['btcd', 'core']) ||
          !string(object.?spec.?topology.?type.orValue('Auto')).matches('^[A-Z][a-z]+$') ||
          !string(object.?spec.?storage.?size.orValue('')).matches('^([0-9.]+([MGT]i?)?)?$')
  - name: v2.books.library.windlass.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 3
    matchPolicy: Exact
    clientConfig:
      service: {name: webhooks, path: /mutate-library-windlass-dev-v2-book}
    rules:
      - {apiGroups: [library.windlass.dev], apiVersions: [v2], resources: [books], operations: [CREATE, UPDATE]}
    matchConditions:
      - name: unusual-spelling
        expression: >-
          object.?spec.?isbn.hasValue() && !(type(object.spec.isbn) == string && object.spec.isbn.matches('^[0-9]{13}$'))
  - name: books.library.windlass.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 3
    matchPolicy: Exact
    clientConfig:
      service: {name: webhooks, path: /mutate-library-windlass-dev-v1-book}
    rules:
      - {apiGroups: [library.windlass.dev], apiVersions: [v1], resources: [books], operations: [UPDATE]}
    matchConditions:
      - name: v2-fields-dropped
        expression: >-
          oldObject.metadata.?annotations[?'library.windlass.dev/v2-fields'].hasValue() &&
          object.metadata.?annotations[?'library.windlass.dev/v2-fields'] != oldObject.metadata.?annotations[?'library.windlass.dev/v2-fields']
  - name: monkeys.chaos.windlass.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 3
    clientConfig:
      service: {name: webhooks, path: /mutate-chaos-windlass-dev-v1-monkey}
    rules:
      - {apiGroups: [chaos.windlass.dev], apiVersions: [v1], resources: [monkeys], operations: [CREATE, UPDATE]}
    matchConditions:
      - name: unusual-spacing
        expression: >-
          [object.?spec.?selector, object.?spec.?schedule].exists(text, !string(text.orValue('')).matches(r'^(\S+( \S+)*)?$'))
