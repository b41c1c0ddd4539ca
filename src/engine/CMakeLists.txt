find_package(OpenSSL REQUIRED)

ebb_layer(engine ebb_keyspace ebb_resp ebb_config OpenSSL::Crypto)
