version: "2"

run:
  timeout: 30m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    misspell:
      ignore-rules: [cancelled, cancelling]
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        only-the-engine-links-the-server:
          files: ["$all", "!**/internal/engine/**"]
          deny:
            - pkg: go.temporal.io/server
        internal-knows-no-temporal:
          files: ["**/internal/**", "**/spec/**", "!**/internal/engine/**"]
          deny:
            - pkg: go.temporal.io
        the-lab-does-not-ship:
          files: ["$all", "!$test", "!**/test/lab/**"]
          deny:
            - pkg: github.com/sundown/sundown/test/lab
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, gci]
  settings:
    gci:
      sections: [standard, default, localmodule]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
