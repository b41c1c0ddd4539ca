ebb_layer(rules ebb_keyspace)
