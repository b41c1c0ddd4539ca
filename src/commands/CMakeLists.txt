ebb_layer(commands ebb_engine ebb_persist ebb_script ebb_net ebb_replication)
