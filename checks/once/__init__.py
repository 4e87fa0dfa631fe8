"""Batches that write each record once: keys, groups, --verify, logins that expire, and the operator's own word."""
