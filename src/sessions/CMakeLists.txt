ebb_layer(sessions ebb_state)
