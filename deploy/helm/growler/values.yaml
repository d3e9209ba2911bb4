# Required. Where the catalogs' state lives: s3://bucket/prefix, gs://… or abfss://….
store: ""

image:
  # Required. An image built from deploy/Containerfile.
  repository: ""
  # By default, the chart's appVersion. TAG@sha256:… pins a digest.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Each of these three secrets is made on install, and reused by an upgrade. A tool that renders the
# chart without a cluster, such as Argo CD, would make new ones each time, so give it your own.
sealingKey:
  # With the key `sealing.key`, from `growler keygen`.
  existingSecret: ""
serviceToken:
  # With the key `token`: 64 random hex digits.
  existingSecret: ""
admin:
  # With the key `api-key`: `growler_key_` and 64 random hex digits.
  existingSecret: ""
  name: admin
  # Runs a job after each install and upgrade. It does nothing once there is an administrator.
  create: true

# Without Istio, every listener speaks TLS, by default with an authority that the chart makes.
tls:
  # More names for the catalog's and the vendor's certificates, such as a load balancer's.
  dnsNames: []
  # All three or none, each with `tls.crt`, `tls.key` and `ca.crt`, as cert-manager writes them.
  existingSecrets:
    catalog: ""
    vendor: ""
    compactor: ""

# Sidecars, strict mutual TLS and authorisation policies, in place of the services' own TLS.
istio:
  enabled: false
  trustDomain: cluster.local
  # Istio's `source` objects for who may connect. By default, the release's namespace.
  clients: []
  # The same, for who may read /metrics through the mesh.
  scrapers: []

networkPolicy:
  enabled: true
  # Peers that may reach the catalog and the vendor's gRPC. By default, the release's namespace.
  clients:
    - podSelector: {}
  # Peers that may reach each service's HTTP port, for /metrics.
  scrapers: []
  # Kept from the catalog and the compactor: where clouds hand out the identity of a node.
  metadataNetworks: [169.254.0.0/16, 100.100.100.200/32, "fd00:ec2::/32", "fd20:ce::254/128"]

# 0.0.0.0, "::" in a cluster with IPv6, or podIP, with which `kubectl port-forward` does not work.
listen: 0.0.0.0
# How long a stopping pod goes on serving, while proxies learn that it is leaving.
preStopSeconds: 10
podSecurityContext:
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532

# Each service also takes podLabels, podAnnotations, nodeSelector, tolerations, affinity,
# topologySpreadConstraints, priorityClassName, env, volumes and volumeMounts.
catalog:
  replicas: 2
  autoscaling: {enabled: false, minReplicas: 2, maxReplicas: 6, cpuPercent: 70}
  disruptionBudget: {enabled: true, maxUnavailable: 1}
  resources:
    requests: {cpu: 500m, memory: 512Mi}
    limits: {memory: 4Gi}
  # More flags, such as `oidc-issuer: https://login.example.com`.
  settings: {}
  service: {type: ClusterIP, annotations: {}}

vendor:
  replicas: 2
  autoscaling: {enabled: false, minReplicas: 2, maxReplicas: 6, cpuPercent: 70}
  disruptionBudget: {enabled: true, maxUnavailable: 1}
  resources:
    requests: {cpu: 100m, memory: 64Mi}
    limits: {memory: 1Gi}
  # More flags, such as `store-role` and `allowed-roles`.
  settings: {}
  service: {type: ClusterIP, annotations: {}}
  # The cloud identity: an annotation such as eks.amazonaws.com/role-arn, or variables.
  serviceAccount: {annotations: {}}
  env: []
  envFrom: []

compactor:
  replicas: 1
  autoscaling: {enabled: false, minReplicas: 1, maxReplicas: 2, cpuPercent: 80}
  disruptionBudget: {enabled: true, maxUnavailable: 1}
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {memory: 4Gi}
  settings: {}
