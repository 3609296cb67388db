# Run this through `make release`, which sets the variables, and makes bin/completions and bin/manual.
version: 2
project_name: sundown

snapshot:
  version_template: "{{ .Env.PACKAGE_VERSION }}"

builds:
  - &build
    id: sundown
    binary: sundown
    main: ./starter
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]
    ldflags: ["{{ .Env.LDFLAGS }}"]
  - <<: *build
    id: sundown-worker
    binary: sundown-worker
    main: ./worker

archives:
  - wrap_in_directory: true
    # Whoever unpacks as root must not get files that belong to the builder's user id.
    builds_info: {owner: root, group: root, mode: 0755}
    files:
      - {src: bin/completions, dst: completions, info: &readable {owner: root, group: root, mode: 0644}}
      - {src: bin/manual, dst: ., info: *readable}

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: "{{ .Env.MAINTAINER }}"
    section: admin
    priority: optional
    description: |-
      teardown engine for Kubernetes clusters
      Sundown drains a cluster's nodes, deletes it in Rancher, purges its hosts and
      destroys their machines with Terraform or OpenTofu.
    recommends: [ca-certificates]
    umask: 0o022
    contents:
      - {src: bin/completions/sundown.bash, dst: /usr/share/bash-completion/completions/sundown, file_info: &file {mode: 0644}}
      - {src: bin/completions/sundown.zsh, dst: /usr/share/zsh/vendor-completions/_sundown, file_info: *file}
      - {src: bin/completions/sundown.fish, dst: /usr/share/fish/vendor_completions.d/sundown.fish, file_info: *file}
      - {src: bin/manual/, dst: /usr/share/doc/sundown}

checksum:
  name_template: checksums.txt
