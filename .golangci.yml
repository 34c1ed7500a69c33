version: "2"
run:
  build-tags: [goolm]
linters:
  enable:
    - bodyclose
    - copyloopvar
    - errname
    - errorlint
    - exhaustive
    - gochecksumtype
    - gocritic
    - gocyclo
    - intrange
    - misspell
    - modernize
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    gocyclo:
      min-complexity: 20
    misspell:
      ignore-rules: [cancelled, cancelling]
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # Errors that people read in chat are whole sentences.
      checks: [all, -ST1005]
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [revive]
        text: "^error-strings:"
formatters:
  enable: [gofmt]
