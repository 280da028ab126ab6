"""Practice: a dummy, positions to go back to, and combo trials. It works over snapshots."""
