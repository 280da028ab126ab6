"""What an agent consists of: its manifest, files, secrets and version."""
