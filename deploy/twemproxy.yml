# Three shards behind one port:
#   nutcracker --conf-file deploy/twemproxy.yml --stats-addr 127.0.0.1
ebb:
  listen: 127.0.0.1:7100
  redis: true
  hash: fnv1a_64
  hash_tag: "{}"
  distribution: ketama
  timeout: 5000
  # An ejected shard would come back with old values for keys that were written elsewhere meanwhile.
  auto_eject_hosts: false
  # Keys are placed by these names, so a shard can move to another address.
  servers:
    - 127.0.0.1:7101:1 one
    - 127.0.0.1:7102:1 two
    - 127.0.0.1:7103:1 three
