find_package(OpenSSL 3 REQUIRED)
ebb_layer(net ebb_dispatch OpenSSL::SSL)
