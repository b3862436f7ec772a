"""Messages between simulator and agent, and the ZeroMQ link that carries them."""
