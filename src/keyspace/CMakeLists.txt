ebb_layer(keyspace ebb_types ebb_config ebb_resp)
