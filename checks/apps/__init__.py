"""Real apps on loopback, which are installed into target/real-apps when a case first needs them."""
