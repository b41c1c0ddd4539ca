ebb_layer(commands ebb_engine ebb_net)
