# shellcheck shell=bash disable=SC2034
# Versions of the tools that come from conda-forge. The go.mod files under pinned/ hold the others.
actionlint_version=1.7.12
golangci_lint_version=2.12.2
helm_version=4.2.0
kubernetes_version=1.34.3
postgres_17_version=17.10
postgres_18_version=18.6
prometheus_version=2.34.0
seaweedfs_version=4.18
shellcheck_version=0.11.0
tilt_version=0.36.3
