ebb_layer(base ${absl_LIBRARIES} Threads::Threads)
