ebb_layer(keyspace ebb_types ebb_config)
