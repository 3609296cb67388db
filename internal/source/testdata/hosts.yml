all:
  children:
    nodes:
      hosts:
        first:
          ansible_host: 192.0.2.11
          ansible_port: 2222
        192.0.2.12:
      vars:
        ansible_user: rke
        ansible_ssh_common_args: -o StrictHostKeyChecking=no -o ProxyCommand="ssh -W %h:%p -q -p 2200 ops@jump.example.com"
  hosts:
    localhost:
      ansible_connection: local
