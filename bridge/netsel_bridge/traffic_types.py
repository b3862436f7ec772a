"""The traffic types that both sides of the bridge know by name."""

TRAFFIC_TYPES = (
    "web-browsing",
    "instant-messaging",
    "voice-call",
    "online-game",
    "meeting-video",
    "on-demand-audio",
    "file-sharing",
    "location",
    "live-audio",
    "on-demand-video",
    "live-video",
)

# These send too little to reveal a network's capacity.
THIN_TYPES = frozenset({"voice-call", "online-game", "instant-messaging", "location"})

# These go as fast as TCP lets them. The others send at a rate of their own.
DOWNLOAD_TYPES = frozenset({"web-browsing", "on-demand-audio", "on-demand-video", "file-sharing"})
