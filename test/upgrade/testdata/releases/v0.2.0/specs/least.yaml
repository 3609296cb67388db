name: bare-metal
nodes:
  - address: node-1.example.com
