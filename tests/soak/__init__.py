"""A seeded soak of a primary and its replica, against a plain model and through faults."""
