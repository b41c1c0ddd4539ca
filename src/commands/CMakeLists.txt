ebb_layer(commands ebb_engine ebb_script ebb_net)
