# Save as .github/workflows/teardown.yml. docs/ci.md explains it.
name: teardown

on:
  pull_request:
    paths: [teardown.digest]
  push:
    branches: [main]
    paths: [teardown.digest]

permissions:
  contents: read

env:
  SUNDOWN_HOME: ${{ github.workspace }}/.sundown
  RANCHER_TOKEN_KEY: ${{ secrets.RANCHER_TOKEN_KEY }}

jobs:
  plan:
    if: github.event_name == 'pull_request'
    runs-on: self-hosted
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
      - run: terraform -chdir=infra init -input=false
      - run: sundown plan --markdown >plan.md
      - name: Show the plan, or why there is none
        if: always()
        run: gh pr comment "$PULL_REQUEST" --body-file plan.md
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.number }}
      - name: Check that teardown.digest has this plan's digest
        run: |
          grep -qx "Digest: $(tr -dc 0-9a-f <teardown.digest)" plan.md

  destroy:
    if: github.event_name == 'push'
    runs-on: self-hosted
    concurrency: teardown
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache/restore@v4
        with:
          path: .sundown
          key: sundown-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: sundown-
      - run: terraform -chdir=infra init -input=false
      - run: sundown destroy --plan "$(tr -dc 0-9a-f <teardown.digest)" --reason "commit $GITHUB_SHA"
      - name: Write the record
        if: always()
        run: |
          sundown history --json >record.json
          sundown history --markdown >record.md
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: .sundown
          key: sundown-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: record-${{ github.run_attempt }}
          path: record.*
