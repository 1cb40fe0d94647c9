{{- if .Values.design }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "rocectl.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "rocectl.labels" . | nindent 4 }}
data:
  fabric.yaml: {{ toJson .Values.design }}
  {{- range $name, $text := .Values.designFiles }}
  {{ toJson $name }}: {{ toJson $text }}
  {{- end }}
{{- end }}
