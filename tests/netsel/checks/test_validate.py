import subprocess
import sys


def test_the_radios_and_tcp_meet_their_known_figures():
    done = subprocess.run(
        [sys.executable, "-m", "netsel", "validate"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count(" ok\n") == 27
