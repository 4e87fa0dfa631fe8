"""Has a model play the provider of `wend run`, on goals that real apps judge."""
