ebb_layer(engine ebb_keyspace ebb_resp ebb_config)
