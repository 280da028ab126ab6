"""Agent images, and the containers that hold them apart from everything but their seat."""
