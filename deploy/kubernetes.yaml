# One worker, for a cluster that Sundown will not be asked to take down. See docs/team.md.
apiVersion: v1
kind: Namespace
metadata:
  name: sundown
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
# The worker's home: Terraform's folders, and the host keys that it records.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: sundown-home
  namespace: sundown
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 5Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sundown-worker
  namespace: sundown
spec:
  # For more, make the claim ReadWriteMany: every worker must see the same Terraform folders.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: sundown-worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: sundown-worker}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      # The worker needs no rights in the cluster that it runs in.
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Terraform gets 10 minutes to save its state and unlock.
      terminationGracePeriodSeconds: 660
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: sundown:dev # replace it with the name that you pushed
          args: ["--specs=/etc/sundown/specs", "--listen=:9464", "--log-format=json"]
          envFrom:
            - secretRef: {name: sundown-env}
          ports:
            - {name: http, containerPort: 9464}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          # There is no memory limit, since a Terraform that is killed leaves its state locked.
          resources:
            requests: {cpu: 100m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: specs, mountPath: /etc/sundown/specs, readOnly: true}
            - {name: secrets, mountPath: /etc/sundown/secrets, readOnly: true}
            - {name: home, mountPath: /var/lib/sundown}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: specs
          configMap: {name: sundown-specs}
        - name: secrets
          secret: {secretName: sundown-secrets, defaultMode: 0440}
        - name: home
          persistentVolumeClaim: {claimName: sundown-home}
        - name: tmp
          emptyDir: {}
