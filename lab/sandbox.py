"""One scenario's world: a network, a CA, servers, an environment and a working directory."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from lab.certificates import Authority
from lab.fakes.fake import Fake
from lab.fakes.server import Server
from lab.installation import PROGRAMS
from lab.network import Network, best_network
from lab.process import Command, Process


class Sandbox(ExitStack):
    """Stops everything that it started when it is closed."""

    def __init__(self, folder: Path, network: Callable[[Path], Network] = best_network) -> None:
        super().__init__()
        self.folder = folder
        self.work, self._logs, home = (self.make_folder(name) for name in ("work", "logs", "home"))
        self.network = network(folder)
        self.callback(self.network.close)
        self._authority = Authority(self.make_folder("certificates"))
        self.processes: list[Process] = []
        # Never the inherited environment, which may hold production credentials. PATH has no cloud CLI.
        self.environment = {
            "PATH": str(PROGRAMS),
            "HOME": str(home),
            "SSL_CERT_FILE": str(self._authority.certificate_file),
            "REQUESTS_CA_BUNDLE": str(self._authority.certificate_file),
        }
        if self.network.proxy_address:
            self.use_proxy(f"http://{self.network.proxy_address}")

    def make_folder(self, name: str) -> Path:
        (self.folder / name).mkdir()
        return self.folder / name

    def use_proxy(self, url: str) -> None:
        self.environment.update(HTTPS_PROXY=url, HTTP_PROXY=url)

    def serve[F: Fake](self, host: str, fake: F) -> F:
        """Serves the fake over TLS on a free port."""
        server = Server(self.network.listen(), self._authority.server_context(host), fake)
        self.callback(server.close)
        self.network.publish(host, server.port)
        fake.host, fake.port = host, server.port
        return fake

    def start(self, command: Command, stdin: str = "", /, **variables: str) -> Process:
        logs = self._logs / f"{len(self.processes)}-{Path(command[0]).name}"
        launched = [*self.network.launcher(self.work), *command]
        process = Process(launched, self.work, self.environment | variables, logs, stdin)
        self.processes.append(process)
        self.callback(process.stop)
        return process

    def run(self, command: Command, **variables: str) -> Process:
        return self.start(command, **variables).wait()

    def start_daemon(self, command: Command, port: int, **variables: str) -> Process:
        """Starts a real server, and waits until it listens on the port."""

        def is_listening() -> bool:
            try:
                self.network.connect(port).close()
            except ConnectionRefusedError:
                return False
            return True

        daemon = self.start(command, **variables)
        daemon.wait_until(is_listening)
        return daemon


@contextmanager
def temporary_sandbox() -> Iterator[Sandbox]:
    with TemporaryDirectory(prefix="tfmedic-lab-") as folder, Sandbox(Path(folder)) as sandbox:
        yield sandbox
