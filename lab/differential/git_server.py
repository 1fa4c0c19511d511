"""A host that serves one git repository, and each of its files as a download."""

import os
import subprocess
from collections.abc import Mapping
from http.client import parse_headers
from io import BytesIO
from pathlib import Path

from lab.differential.machine import find_program
from lab.fakes.fake import Fake
from lab.fakes.messages import Request, Response

# With these, every run makes the same commits.
SETTINGS = {"GIT_CONFIG_NOSYSTEM": "1", "PATH": os.defpath} | {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in {"NAME": "Lab", "EMAIL": "lab@git.test", "DATE": "2026-01-01T00:00:00Z"}.items()
}


class GitServer(Fake):
    """The repository is at `/repository.git`, and its newest files are under `/raw/`."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self._files: dict[str, str] = {}
        self._git("init", "--initial-branch=main")

    def release(self, tag: str, files: Mapping[str, str]) -> None:
        self._files.update(files)
        for name, content in files.items():
            (self._folder / name).write_text(content)
        self._git("add", ".")
        self._git("commit", f"--message=Release {tag}")
        self._git("tag", tag)

    def answer(self, request: Request) -> Response:
        if request.path.startswith("/repository.git/"):
            return self._ask_git(request)
        content = self._files.get(request.path.removeprefix("/raw/"))
        return Response(404) if content is None else Response(200, content.encode())

    def _ask_git(self, request: Request) -> Response:
        variables = {
            "GIT_PROJECT_ROOT": str(self._folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
            "REQUEST_METHOD": request.method,
            "PATH_INFO": request.path.replace("/repository.git", "/.git"),
            "QUERY_STRING": request.target.partition("?")[2],
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
        }
        reply = BytesIO(self._git("http-backend", stdin=request.body, variables=variables))
        headers = dict(parse_headers(reply))
        return Response(int(headers.pop("Status", "200")[:3]), reply.read(), headers)

    def _git(self, *arguments: str, stdin: bytes = b"", variables: Mapping[str, str] | None = None) -> bytes:
        command = [find_program("git"), *arguments]
        environment = {**SETTINGS, **(variables or {})}
        return subprocess.run(
            command, cwd=self._folder, env=environment, input=stdin, capture_output=True, check=True
        ).stdout
