# A plain file, so that integration tests load what is shipped. templates/configuration.yaml adds the release's
# settings to each webhook. The service writes caBundle: one rendered here, even empty, would undo that at each upgrade.
#
# An outage must block as little as it can, so no rule names DELETE or a subresource (status, scale), and the
# API server sends an update only if it changes a field that is checked.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: windlass
webhooks:
  - name: postgresqls.database.windlass.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {name: webhooks, path: /validate-database-windlass-dev-v1-postgresql}
    rules:
      - apiGroups: [database.windlass.dev]
        apiVersions: [v1]
        resources: [postgresqls]
        operations: [CREATE, UPDATE]
    matchConditions:
      - name: new-or-another-storage-class
        expression: >-
          request.operation == 'CREATE' ||
          object.spec.?storage.?storageClassName.orValue('') != oldObject.spec.?storage.?storageClassName.orValue('')
  - name: backups.database.windlass.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {name: webhooks, path: /validate-database-windlass-dev-v1-backup}
    rules:
      - {apiGroups: [database.windlass.dev], apiVersions: [v1], resources: [backups], operations: [CREATE, UPDATE]}
    matchConditions:
      - name: new-or-other-text
        expression: >-
          request.operation == 'CREATE' || object.spec.destination != oldObject.spec.destination ||
          object.spec.?schedule != oldObject.spec.?schedule || object.spec.?timeZone != oldObject.spec.?timeZone
  - name: restoredrills.database.windlass.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {name: webhooks, path: /validate-database-windlass-dev-v1-restoredrill}
    rules:
      - {apiGroups: [database.windlass.dev], apiVersions: [v1], resources: [restoredrills], operations: [CREATE, UPDATE]}
    matchConditions:
      - name: new-or-other-text
        expression: >-
          request.operation == 'CREATE' ||
          object.spec.?schedule != oldObject.spec.?schedule || object.spec.?timeZone != oldObject.spec.?timeZone
  - name: bitcoinnetworks.bitcoin.windlass.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {name: webhooks, path: /validate-bitcoin-windlass-dev-v1-bitcoinnetwork}
    rules:
      - apiGroups: [bitcoin.windlass.dev]
        apiVersions: [v1]
        resources: [bitcoinnetworks]
        operations: [CREATE]
  - name: greetings.library.windlass.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {name: webhooks, path: /validate-library-windlass-dev-v1-greeting}
    rules:
      - {apiGroups: [library.windlass.dev], apiVersions: [v1], resources: [greetings], operations: [CREATE]}
  - name: monkeys.chaos.windlass.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {name: webhooks, path: /validate-chaos-windlass-dev-v1-monkey}
    rules:
      - {apiGroups: [chaos.windlass.dev], apiVersions: [v1], resources: [monkeys], operations: [CREATE, UPDATE]}
    matchConditions:
      - name: new-or-other-text
        expression: >-
          request.operation == 'CREATE' || object.spec.selector != oldObject.spec.selector ||
          object.spec.?schedule != oldObject.spec.?schedule || object.spec.?timeZone != oldObject.spec.?timeZone
