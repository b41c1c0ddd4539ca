ebb_layer(base absl::flat_hash_map absl::flat_hash_set absl::btree absl::strings Threads::Threads)
