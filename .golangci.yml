version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, lll, misspell, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      # A pattern, or a line of JSON or YAML in a raw string, reads best whole.
      - linters: [lll]
        source: '`|^\s*(\{"|"\w+": \[|- \{|minds: |"[0-9a-f]{100})'
formatters:
  enable: [gofmt]
