ebb_layer(store ebb_rules ebb_sessions)
