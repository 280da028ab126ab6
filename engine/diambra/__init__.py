"""The protocol of DIAMBRA's engine, as a server and as a client."""

# The only games that DIAMBRA's own client accepts.
STOCK_IDS = (
    *("doapp", "kof98umh", "mvsc", "samsh5sp", "sfiii3n"),
    *("soulclbr", "tektagt", "umk3", "xmvsf"),
)
