ebb_layer(table ebb_memory)
