version: "2"

run:
  timeout: 30m
  build-tags: [vm]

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
        only-these-know-temporal:
          files: ["**/internal/**", "**/spec/**", "!**/internal/{engine,runs,daemon,cli,calendar,profile}/**"]
          deny:
            - pkg: go.temporal.io
        deciding-does-no-io:
          files: ["**/workflows/**", "**/internal/{plan,facts,report,expiry}/**", "!$test"]
          deny:
            - pkg: github.com/sundown/sundown/internal/host
            - pkg: github.com/sundown/sundown/internal/terraform
            - pkg: github.com/sundown/sundown/internal/ssh
            - pkg: github.com/sundown/sundown/internal/kube
            - pkg: github.com/sundown/sundown/internal/rancher
            - pkg: github.com/sundown/sundown/internal/etcd
            - pkg: github.com/sundown/sundown/internal/hook
            - pkg: github.com/sundown/sundown/internal/rescue
            - pkg: github.com/sundown/sundown/internal/source
            - pkg: github.com/sundown/sundown/internal/scaffold
            - pkg: github.com/sundown/sundown/internal/webhook
        # A system package gets what it needs of another as a function or a small interface.
        systems-stand-side-by-side:
          files: ["**/internal/{host,terraform,ssh,kube,rancher,etcd,hook,rescue,source,scaffold,webhook}/**", "!$test"]
          deny:
            - pkg: github.com/sundown/sundown/activities
            - pkg: github.com/sundown/sundown/workflows
            - pkg: github.com/sundown/sundown/internal/plan
            - pkg: github.com/sundown/sundown/internal/report
            - pkg: github.com/sundown/sundown/internal/cli
            - pkg: github.com/sundown/sundown/internal/runs
            - pkg: github.com/sundown/sundown/internal/expiry
            - pkg: github.com/sundown/sundown/internal/ssh
            - pkg: github.com/sundown/sundown/internal/kube
            - pkg: github.com/sundown/sundown/internal/rancher
            - pkg: github.com/sundown/sundown/internal/etcd
            - pkg: github.com/sundown/sundown/internal/hook
            - pkg: github.com/sundown/sundown/internal/rescue
            - pkg: github.com/sundown/sundown/internal/scaffold
            - pkg: github.com/sundown/sundown/internal/webhook
        only-host-imports-host:
          files: ["**/internal/{terraform,ssh,kube,rancher,etcd,hook,rescue,source,scaffold,webhook}/**", "!$test"]
          deny:
            - pkg: github.com/sundown/sundown/internal/host
        only-scaffold-imports-source:
          files: ["**/internal/{host,terraform,ssh,kube,rancher,etcd,hook,rescue,webhook}/**", "!$test"]
          deny:
            - pkg: github.com/sundown/sundown/internal/source
        only-terraform-runs-terraform:
          files: ["**/internal/{host,ssh,kube,rancher,etcd,hook,rescue,source,scaffold,webhook}/**", "!$test"]
          list-mode: lax
          allow: [github.com/sundown/sundown/internal/terraform/state]
          deny:
            - pkg: github.com/sundown/sundown/internal/terraform
        the-lab-does-not-ship:
          files: ["$all", "!$test", "!**/test/**"]
          deny:
            - pkg: github.com/sundown/sundown/test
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
