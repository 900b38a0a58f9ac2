"""Frostline timed beside its peers, on inputs made from a seed. Run it with `cargo xtask bench`."""
