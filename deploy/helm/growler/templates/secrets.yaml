{{/* 256 random bits, in hex. */}}
{{- define "growler.random" -}}
{{ randBytes 64 | sha256sum }}
{{- end }}

{{/*
A secret that the store depends on, and that must outlive the release: (list $ NAME KEY PREFIX).
It is a hook, rendered only while it is missing. So it is no part of the release, and neither an
uninstall nor a rollback to before a rotation can take a key away.
*/}}
{{- define "growler.lastingSecret" }}
{{- $ := first . }}
{{- $it := list $ (index . 1) }}
{{- if not (lookup "v1" "Secret" $.Release.Namespace (include "growler.nameOf" $it)) }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "growler.metadataOf" $it | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
data:
  {{ index . 2 }}: {{ print (last .) (include "growler.random" $) "\n" | b64enc }}
{{- end }}
{{- end }}

{{- if not .Values.sealingKey.existingSecret }}
{{- include "growler.lastingSecret" (list . "sealing-key" "sealing.key" "") }}
{{- end }}

{{- if and .Values.admin.create (not .Values.admin.existingSecret) }}
{{- include "growler.lastingSecret" (list . "admin" "api-key" "growler_key_") }}
{{- end }}

{{- if not (or .Values.istio.enabled .Values.serviceToken.existingSecret) }}
{{- $existing := lookup "v1" "Secret" .Release.Namespace (include "growler.serviceTokenSecret" .) }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "growler.metadataOf" (list . "service-token") | nindent 2 }}
data:
  token: {{ dig "data" "token" (include "growler.random" . | b64enc) $existing }}
{{- end }}
