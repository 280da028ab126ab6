"""Docker: reaching it, building images, and containers that never outlive their owner."""
