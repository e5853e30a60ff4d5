# One cell of three nodes, in any namespace. It needs the Secrets cellward and cellward-tls,
# and its nodes wait until it is founded: docs/deploy.md has the commands.
---
# Gives each node a name. A node is not ready until it has reached the others, so
# the names must resolve before that.
apiVersion: v1
kind: Service
metadata:
  name: cellward-nodes
  labels: {app.kubernetes.io/name: cellward}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: cellward}
  ports:
    - {name: cluster, port: 4700, targetPort: cluster}
    - {name: seam, port: 4800, targetPort: seam, protocol: UDP}
    - {name: seam-tcp, port: 4800, targetPort: seam-tcp}
    - {name: metrics, port: 4900, targetPort: metrics}
---
# For clients, as https://cellward.NAMESPACE.svc:4600.
apiVersion: v1
kind: Service
metadata:
  name: cellward
  labels: {app.kubernetes.io/name: cellward}
spec:
  selector: {app.kubernetes.io/name: cellward}
  ports:
    - {name: door, port: 4600, targetPort: door}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: cellward
  labels: {app.kubernetes.io/name: cellward}
spec:
  maxUnavailable: 1
  # A pod that is not ready serves nobody, and would otherwise block its machine's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: cellward}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: cellward
  labels: {app.kubernetes.io/name: cellward}
spec:
  serviceName: cellward-nodes
  replicas: 3
  # In order, the first pod would wait for a majority that is never started.
  podManagementPolicy: Parallel
  minReadySeconds: 5
  selector:
    matchLabels: {app.kubernetes.io/name: cellward}
  template:
    metadata:
      labels: {app.kubernetes.io/name: cellward}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # their variables would begin with CELLWARD_, as flags do
      shareProcessNamespace: true # so that the pause container reaps what an MCP server leaves behind
      terminationGracePeriodSeconds: 20 # preStop, and then up to 13 s to stop
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {app.kubernetes.io/name: cellward}
      containers:
        - name: cellward
          image: cellward:local # built from deploy/Dockerfile; name your registry's copy
          args: [serve]
          env:
            - name: POD
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - {name: DOMAIN, value: "cellward-nodes.$(NAMESPACE).svc"}
            - {name: CELLWARD_CELL, value: one}
            - {name: CELLWARD_NODE, value: "$(POD)"}
            - {name: CELLWARD_MODE, value: prod}
            - {name: CELLWARD_SECRET_FILE, value: /etc/cellward/cell.secret}
            - {name: CELLWARD_JOIN, value: "cellward-0.$(DOMAIN):4700,cellward-1.$(DOMAIN):4700,cellward-2.$(DOMAIN):4700"}
            - {name: CELLWARD_HTTP, value: ":4600"}
            - {name: CELLWARD_CLUSTER, value: ":4700"}
            - {name: CELLWARD_SEAM, value: "0.0.0.0:4800"}
            - {name: CELLWARD_METRICS, value: ":4900"}
            - {name: CELLWARD_ADVERTISE_HTTP, value: "$(POD).$(DOMAIN):4600"}
            - {name: CELLWARD_ADVERTISE_CLUSTER, value: "$(POD).$(DOMAIN):4700"}
            - {name: CELLWARD_ADVERTISE_SEAM, value: "$(POD).$(DOMAIN):4800"}
            # Over REST the door refuses any other name for the Service.
            - {name: CELLWARD_PUBLIC_URL, value: "https://cellward.$(NAMESPACE).svc:4600"}
            - {name: CELLWARD_TLS_CERT, value: /etc/cellward-tls/tls.crt}
            - {name: CELLWARD_TLS_KEY, value: /etc/cellward-tls/tls.key}
            - {name: CELLWARD_URL, value: "https://$(POD).$(DOMAIN):4600"} # for commands that are run in the pod
            - {name: CELLWARD_LOG_FORMAT, value: json}
          ports:
            - {name: door, containerPort: 4600}
            - {name: cluster, containerPort: 4700}
            - {name: seam, containerPort: 4800, protocol: UDP}
            - {name: seam-tcp, containerPort: 4800}
            - {name: metrics, containerPort: 4900}
          # Liveness asks for no leader: restarting a node would not bring one.
          startupProbe:
            httpGet: {path: /healthz, port: door, scheme: HTTPS}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: door, scheme: HTTPS}
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: door, scheme: HTTPS}
            periodSeconds: 2
          lifecycle:
            preStop: # lets the Service stop sending calls before the door closes
              exec: {command: [sleep, "3"]}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/cellward}
            - {name: tmp, mountPath: /tmp} # for MCP servers that are commands
            - {name: secret, mountPath: /etc/cellward, readOnly: true}
            - {name: tls, mountPath: /etc/cellward-tls, readOnly: true}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 1Gi}
        - name: tls
          secret:
            secretName: cellward-tls
            defaultMode: 288
        - name: secret
          secret:
            secretName: cellward
            defaultMode: 288 # 0440: root owns the file, and fsGroup may read it
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
