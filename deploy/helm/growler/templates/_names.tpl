{{/* A template for one of the services takes (list $ "catalog"). */}}

{{- define "growler.name" -}}
{{- contains "growler" .Release.Name | ternary .Release.Name (printf "%s-growler" .Release.Name) -}}
{{- end }}

{{- define "growler.nameOf" -}}
{{ include "growler.name" (first .) }}-{{ last . }}
{{- end }}

{{- define "growler.hostOf" -}}
{{ include "growler.nameOf" . }}.{{ (first .).Release.Namespace }}.svc
{{- end }}

{{/* Istio's name for a service: its SPIFFE id without the scheme. */}}
{{- define "growler.principalOf" -}}
{{- $ := first . -}}
{{ $.Values.istio.trustDomain }}/ns/{{ $.Release.Namespace }}/sa/{{ include "growler.nameOf" . }}
{{- end }}

{{- define "growler.grpcPortOf" -}}
{{ get (dict "catalog" 8091 "vendor" 8092 "compactor" 8093) (last .) }}
{{- end }}

{{- define "growler.selectorOf" -}}
app.kubernetes.io/name: growler
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "growler.metadataOf" -}}
{{- $ := first . -}}
name: {{ include "growler.nameOf" . }}
namespace: {{ $.Release.Namespace | quote }}
labels:
  {{- include "growler.selectorOf" . | nindent 2 }}
  app.kubernetes.io/version: {{ $.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $.Release.Service }}
  helm.sh/chart: {{ $.Chart.Name }}-{{ $.Chart.Version | replace "+" "_" }}
{{- end }}

{{- define "growler.sealingKeySecret" -}}
{{ .Values.sealingKey.existingSecret | default (include "growler.nameOf" (list . "sealing-key")) }}
{{- end }}

{{- define "growler.serviceTokenSecret" -}}
{{ .Values.serviceToken.existingSecret | default (include "growler.nameOf" (list . "service-token")) }}
{{- end }}

{{- define "growler.adminSecret" -}}
{{ .Values.admin.existingSecret | default (include "growler.nameOf" (list . "admin")) }}
{{- end }}
