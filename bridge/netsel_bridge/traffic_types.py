"""What each built-in traffic type is. Both sides of the bridge know them by name."""

# A stream and messages are sent at a pace of their own; a download goes as fast as TCP lets it.
# A thin type sends too little to reveal a network's capacity, so the shipped MOS table is
# calibrated to ignore its throughput.
_BUILT_IN = {  # name: (what it sends, whether it is thin)
    "web-browsing": ("download", False),
    "instant-messaging": ("messages", True),
    "voice-call": ("stream", True),
    "online-game": ("stream", True),
    "meeting-video": ("stream", False),
    "on-demand-audio": ("download", False),
    "file-sharing": ("download", False),
    "location": ("messages", True),
    "live-audio": ("stream", False),
    "on-demand-video": ("download", False),
    "live-video": ("stream", False),
}

TRAFFIC_TYPES = tuple(_BUILT_IN)
THIN_TYPES = frozenset(name for name, (_, is_thin) in _BUILT_IN.items() if is_thin)


def types_sending(*kinds: str) -> tuple[str, ...]:
    """The built-in types that send a "stream", "messages" or a "download"."""
    return tuple(name for name, (sends, _) in _BUILT_IN.items() if sends in kinds)
