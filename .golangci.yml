version: "2"

run:
  tests: true
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - nosprintfhostport
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        light-apis:
          files: ["**/apis/**", "!$test"]
          list-mode: strict
          allow: [$gostd, k8s.io/api/, k8s.io/apimachinery/, windlass.dev/apis]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [windlass.dev]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
