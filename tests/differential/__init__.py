"""Sends seeded random commands to Ebb and to a real Redis, and compares what they do.

Each module in families/ defines FAMILY. See grammar.py for how its rules are written, terms.py for
the <terms> that they all share, and modes.py for replies that may rightly differ.
"""
