ebb_layer(net ebb_engine)
