{{- $meshed := .Values.istio.enabled }}
{{- /* A proxy that is told `grpc` connects in plain text, so behind TLS it is told `grpcs`. */}}
{{- $grpc := ternary "grpc" "grpcs" $meshed }}
{{- range $service := list "catalog" "vendor" }}
{{- $it := list $ $service }}
{{- $values := (get $.Values $service).service }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "growler.metadataOf" $it | nindent 2 }}
  {{- with $values.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  type: {{ $values.type }}
  selector:
    {{- include "growler.selectorOf" $it | nindent 4 }}
  ports:
    {{- if eq $service "catalog" }}
    - {name: http, port: 8090, targetPort: http, appProtocol: {{ ternary "http" "https" $meshed }}}
    {{- end }}
    - {name: grpc, port: {{ include "growler.grpcPortOf" $it }}, targetPort: grpc, appProtocol: {{ $grpc }}}
{{- end }}
---
# Its name gives each ready catalog's address, for --peers.
apiVersion: v1
kind: Service
metadata:
  {{- include "growler.metadataOf" (list . "peers") | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "growler.selectorOf" (list . "catalog") | nindent 4 }}
  ports:
    - {name: grpc, port: 8091, targetPort: grpc, appProtocol: {{ $grpc }}}
