- name: Purge what a cluster left
  hosts: all
  gather_facts: false
  any_errors_fatal: true
  vars:
    list_leftovers: docker ps --all --quiet --filter label=io.kubernetes.docker.type
  tasks:
    - name: Check that every host can use Docker, and find the leftovers
      ansible.builtin.command: "{{ list_leftovers }}"
      register: found
      changed_when: false

    - name: Remove them
      ansible.builtin.command: "docker rm --force --volumes {{ found.stdout_lines | join(' ') }}"
      when: found.stdout_lines | length > 0

    - name: Verify that none is left
      ansible.builtin.command: "{{ list_leftovers }}"
      register: left
      changed_when: false
      failed_when: left.rc != 0 or left.stdout != ""
