# An S3 server for the kind cluster only: its keys are public. tools/dev-s3 applies this, and fills in the image.
apiVersion: v1
kind: Namespace
metadata:
  name: dev-s3
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: v1
kind: Secret
metadata: {name: dev-s3, namespace: default}
stringData:
  AWS_ACCESS_KEY_ID: windlass
  AWS_SECRET_ACCESS_KEY: for-development-only
  AWS_REGION: us-east-1
  AWS_ENDPOINT_URL: http://s3.dev-s3.svc:8333
---
apiVersion: v1
kind: Secret
metadata: {name: s3, namespace: dev-s3}
stringData:
  AWS_ACCESS_KEY_ID: windlass
  AWS_SECRET_ACCESS_KEY: for-development-only
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: s3, namespace: dev-s3}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 32Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: s3, namespace: dev-s3}
spec:
  selector: {app.kubernetes.io/name: s3}
  ports: [{name: http, port: 8333}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: s3, namespace: dev-s3}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector: {matchLabels: {app.kubernetes.io/name: s3}}
  template:
    metadata: {labels: {app.kubernetes.io/name: s3}}
    spec:
      # The fault tests freeze workers.
      nodeSelector: {node-role.kubernetes.io/control-plane: ""}
      tolerations: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]
      automountServiceAccountToken: false
      enableServiceLinks: false
      # SeaweedFS would use all of a longer one. It has written whatever it acknowledged.
      terminationGracePeriodSeconds: 2
      securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: seaweedfs
          image: SEAWEEDFS_IMAGE
          command: [weed, -logtostderr, server]
          args:
            - -dir=/data
            # Only S3 asks for keys, so the other parts stay on loopback. That also names them the same in every pod.
            - -ip=127.0.0.1
            - -ip.bind=127.0.0.1
            - -master.peers=none
            - -master.telemetry=false
            - -master.volumeSizeLimitMB=1024
            - -volume.max=64
            - -volume.minFreeSpace=100MiB
            - -volume.preStopSeconds=0
            - -s3
            - -s3.ip.bind=0.0.0.0
            - -s3.port.iceberg=0
          envFrom: [{secretRef: {name: s3}}]
          ports: [{name: http, containerPort: 8333}]
          # The pod is ready only once it has the bucket.
          startupProbe:
            exec:
              command: [sh, -c, "printf '%s\\n' 's3.bucket.create -name backups' s3.bucket.list | weed shell -master=127.0.0.1:9333 | grep -q 'backups.*size:'"]
            periodSeconds: 1
            timeoutSeconds: 20
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 10
          resources: {requests: {cpu: 10m, memory: 128Mi}}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: data, mountPath: /data}, {name: tmp, mountPath: /tmp}]
      volumes:
        - {name: data, persistentVolumeClaim: {claimName: s3}}
        - {name: tmp, emptyDir: {}}
