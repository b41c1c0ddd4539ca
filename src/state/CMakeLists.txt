ebb_layer(state ebb_catalog ebb_config)
