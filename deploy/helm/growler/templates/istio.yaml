{{- if .Values.istio.enabled }}
{{- $callers := dict "catalog" (list "catalog" "vendor" "compactor") "vendor" (list "catalog" "compactor") }}
{{- $clients := .Values.istio.clients | default (list (dict "namespaces" (list .Release.Namespace))) }}
{{- range $service := list "catalog" "vendor" "compactor" }}
{{- $it := list $ $service }}
{{- $grpc := include "growler.grpcPortOf" $it | quote }}
---
apiVersion: security.istio.io/v1
kind: PeerAuthentication
metadata:
  {{- include "growler.metadataOf" $it | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "growler.selectorOf" $it | nindent 6 }}
  mtls: {mode: STRICT}
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata:
  {{- include "growler.metadataOf" $it | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "growler.selectorOf" $it | nindent 6 }}
  action: ALLOW
  {{- /* With no rule, it admits nobody. */}}
  {{- if or (get $callers $service) $.Values.istio.scrapers }}
  rules:
  {{- end }}
    {{- with get $callers $service }}
    - from:
        - source:
            principals:
              {{- range . }}
              - {{ include "growler.principalOf" (list $ .) }}
              {{- end }}
      to:
        - operation: {ports: [{{ $grpc }}]}
    - from:
        {{- range $clients }}
        - source: {{ toJson . }}
        {{- end }}
      to:
        {{- if eq $service "catalog" }}
        - operation:
            ports: ["8090", {{ $grpc }}]
            notPaths: [/growler.v1.MaintenanceService/*]
        {{- else }}
        - operation:
            ports: [{{ $grpc }}]
            paths:
              - /growler.v1.VendorService/GetCredentials
              - /growler.v1.VendorService/GetSealingKey
              - /grpc.*
        {{- end }}
    {{- end }}
    {{- with $.Values.istio.scrapers }}
    - from:
        {{- range . }}
        - source: {{ toJson . }}
        {{- end }}
      to:
        - operation: {ports: ["8090"], methods: [GET], paths: [/metrics]}
    {{- end }}
{{- end }}
{{- end }}
