"""Ways in: the Flet app, the `luna` command and the benchmark."""
