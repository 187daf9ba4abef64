apiVersion: v2
name: external-secrets
description: Has the names, the selector and the unprotected CRDs of a release of External Secrets Operator
version: 1.0.0
