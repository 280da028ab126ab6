"""The Train page. It reads runs from their folders, and never loads torch."""
