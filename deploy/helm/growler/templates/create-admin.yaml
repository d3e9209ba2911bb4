{{- if .Values.admin.create }}
{{- $vendor := .Values.vendor }}
# It needs the store, so it has the vendor's cloud identity, though not the sealing key. It runs
# after an upgrade too, which is how an install that failed is tried again.
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "growler.metadataOf" (list . "create-admin") | nindent 2 }}
  annotations:
    helm.sh/hook: post-install,post-upgrade
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  backoffLimit: 2
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      labels:
        {{- include "growler.selectorOf" (list . "create-admin") | nindent 8 }}
        sidecar.istio.io/inject: "false"
        {{- with $vendor.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with $vendor.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      {{- include "growler.podOf" (list . "vendor") | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: create-admin
          {{- include "growler.container" . | nindent 10 }}
          command: [/usr/bin/growler, create-admin]
          args:
            - {{ include "growler.argument" .Values.admin.name }}
            - {{ include "growler.argument" (printf "--store=%s" (trim .Values.store)) }}
            - --initial-key-file=/run/growler/admin/api-key
          {{- with $vendor.env }}
          env: {{ toJson . }}
          {{- end }}
          {{- with $vendor.envFrom }}
          envFrom: {{ toJson . }}
          {{- end }}
          {{- /* It runs a catalog process, which loads the state. */}}
          resources: {{ .Values.catalog.resources | default dict | toJson }}
          volumeMounts:
            - {name: admin, mountPath: /run/growler/admin, readOnly: true}
            {{- with $vendor.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: admin
          secret:
            secretName: {{ include "growler.adminSecret" . | quote }}
            items: [{key: api-key, path: api-key}]
            defaultMode: 288 {{- /* 0440 */}}
        {{- with $vendor.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
