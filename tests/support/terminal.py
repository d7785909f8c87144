"""A command on a pseudo-terminal."""

import fcntl
import os
import select
import struct
import termios

from .processes import PATIENCE


class Terminal:
    def __init__(self, start, paused=False):
        """`paused` is as after Ctrl-S: what the command writes waits for Ctrl-Q."""
        self.master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 120, 0, 0))
        if paused:
            self.type("\x13")
        # As the controlling terminal, it turns a typed Ctrl-C into a signal.
        self.process = start(
            stdin=slave, stdout=slave, stderr=slave, preexec_fn=lambda: fcntl.ioctl(slave, termios.TIOCSCTTY, 0)
        )
        os.close(slave)
        self.received, self.position = b"", 0

    @property
    def output(self):
        """All that has been shown, escape sequences included."""
        return self.received.decode(errors="replace").replace("\r\n", "\n")

    @property
    def echoes(self):
        return bool(termios.tcgetattr(self.master)[3] & termios.ECHO)

    def _read(self):
        assert select.select([self.master], [], [], PATIENCE)[0], f"the terminal stays silent after {self.output!r}"
        try:
            data = os.read(self.master, 65536)
        except OSError:  # Linux's way of saying that the other side has closed.
            data = b""
        self.received += data
        return data

    def expect(self, text):
        """Waits for text that comes after what was expected before."""
        while (found := self.received.find(text.encode(), self.position)) < 0:
            assert self._read(), f"{text!r} never came: {self.output!r}"
        self.position = found + len(text.encode())
        return self

    def type(self, text):
        os.write(self.master, os.fsencode(text))
        return self

    def finish(self):
        """Reads to the end, and returns the exit code."""
        while self._read():
            pass
        return self.process.wait(PATIENCE)

    def close(self):
        os.close(self.master)
