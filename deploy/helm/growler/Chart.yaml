apiVersion: v2
name: growler
description: An Apache Iceberg catalog that needs no database
type: application
version: 0.1.0
appVersion: 0.1.0
# For the sleep in preStop.
kubeVersion: ">=1.30.0-0"
keywords: [iceberg, catalog, lakehouse]
