"""Controllers: whatever can hold a seat."""
