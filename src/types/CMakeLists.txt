ebb_layer(types ebb_table ebb_config)
