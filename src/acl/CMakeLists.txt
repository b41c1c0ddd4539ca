find_package(OpenSSL REQUIRED)
ebb_layer(acl ebb_store OpenSSL::Crypto)
