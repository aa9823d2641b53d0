"""What the top-level scripts share. Nothing in this package imports them."""
