ebb_layer(resp ebb_base)
