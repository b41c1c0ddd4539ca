ebb_layer(replication ebb_net ebb_persist)
