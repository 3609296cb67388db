# Save as .gitlab-ci.yml, or include it there. docs/ci.md explains it.
variables:
  SUNDOWN_HOME: $CI_PROJECT_DIR/.sundown

plan:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      changes: [teardown.digest]
  script:
    - terraform -chdir=infra init -input=false
    - sundown plan --markdown >plan.md
    - |
      grep -qx "Digest: $(tr -dc 0-9a-f <teardown.digest)" plan.md
  artifacts:
    when: always
    expose_as: plan
    paths: [plan.md]

destroy:
  rules:
    # In a pipeline that no push started, such as a scheduled one, every file counts as changed.
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      changes: [teardown.digest]
  resource_group: teardown
  cache:
    key: sundown
    when: always
    paths: [.sundown]
  script:
    - terraform -chdir=infra init -input=false
    - sundown destroy --plan "$(tr -dc 0-9a-f <teardown.digest)" --reason "commit $CI_COMMIT_SHA"
  after_script:
    - sundown history --json >record.json
    - sundown history --markdown >record.md
  artifacts:
    when: always
    expire_in: never
    paths: [record.json, record.md]
