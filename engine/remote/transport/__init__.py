"""The gRPC plumbing that every server and client shares."""
