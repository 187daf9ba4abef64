apiVersion: v2
name: keyferry
description: Keeps secrets in step between Kubernetes and secret stores, with the external-secrets.io API
type: application
version: 0.1.0
appVersion: v0.1.0
kubeVersion: ">=1.23.0-0"
home: https://github.com/keyferry/keyferry
keywords: [secrets, external-secrets, vault]
