find_package(OpenSSL 3 REQUIRED)
ebb_layer(net ebb_engine OpenSSL::SSL)
