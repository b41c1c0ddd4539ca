ebb_layer(catalog ebb_resp)
