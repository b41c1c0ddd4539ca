"""Times every command beside Redis and Valkey."""
