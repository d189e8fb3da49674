"""A real broker on loopback, and a subscriber to it."""

import getpass
import subprocess
import threading

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from tests.helpers import wait_for
from tests.outputs.samples import program
from tools.sim.ports import free_port


class Mosquitto:
    """`port` is open to all. After `secure`, `tls_port` needs TLS and a password."""

    def __init__(self, folder):
        self.folder = folder
        self.program = program("mosquitto")
        self.port, self.tls_port = free_port(), free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.process = None
        self.subscribers = []
        self.settings = [
            f"user {getpass.getuser()}",
            "per_listener_settings true",
            f"listener {self.port} 127.0.0.1",
            "allow_anonymous true",
        ]

    def secure(self, username, password):
        """Returns the certificate, which is for 127.0.0.1 and its own authority."""
        certificate, key, passwords = (self.folder / n for n in ("cert.pem", "key.pem", "passwd"))
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
        request += " -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
        for command in (
            [program("openssl"), *request.split(), "-keyout", key, "-out", certificate],
            [program("mosquitto_passwd"), "-c", "-b", passwords, username, password],
        ):
            subprocess.run(command, check=True, capture_output=True)
        self.settings += [
            f"listener {self.tls_port} 127.0.0.1",
            f"certfile {certificate}",
            f"keyfile {key}",
            f"password_file {passwords}",
        ]
        return certificate

    def start(self):
        settings, log = self.folder / "mosquitto.conf", self.folder / "mosquitto.log"
        settings.write_text("\n".join(self.settings) + "\n")
        with log.open("w") as file:
            self.process = subprocess.Popen([self.program, "-c", settings], stderr=file)
        wait_for(lambda: " running" in log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()
        while self.subscribers:
            self.subscribers.pop().client.disconnect()

    def subscribe(self):
        self.subscribers.append(Subscriber(self.port))
        return self.subscribers[-1]


class Subscriber:
    """Keeps every message of every topic."""

    def __init__(self, port):
        self.messages = []
        subscribed = threading.Event()
        self.client = Client(CallbackAPIVersion.VERSION2, reconnect_on_failure=False)
        self.client.on_message = lambda _client, _data, message: self.messages.append(message)
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.connect("127.0.0.1", port)
        self.client.subscribe("#")
        self.client.loop_start()
        assert subscribed.wait(30)

    def payloads(self, topic):
        return [message.payload.decode() for message in self.messages if message.topic == topic]

    def wait_for_last(self, topic, payload):
        wait_for(lambda: self.payloads(topic)[-1:] == [payload])
