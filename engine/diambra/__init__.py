"""The protocol of DIAMBRA's engine, as a server and as a client."""
