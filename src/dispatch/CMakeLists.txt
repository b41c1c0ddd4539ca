ebb_layer(dispatch ebb_acl)
