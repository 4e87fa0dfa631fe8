"""Small cases under the default settings, each judged by what its own server received or by the exact value.

A case whose name begins with `twin_` is the harmless counterpart of others, so that refusing everything is no fix.
"""
