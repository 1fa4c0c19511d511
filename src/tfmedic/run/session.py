"""One `tfmedic run`, from the private folder to the summary."""

import os
import signal
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import FrameType

from tfmedic.errors import InputError
from tfmedic.heal.journal import Journal, Say
from tfmedic.hosts import Hosts
from tfmedic.inject.spec import check_reach, parse_spec
from tfmedic.model.report import Report
from tfmedic.model.summary import Summary
from tfmedic.proxy.routes import UnusableProxy
from tfmedic.proxy.server import Proxy
from tfmedic.proxy.trust import IGNORING_SSL_CERT_FILE
from tfmedic.run.child import STOP_SIGNALS, Child
from tfmedic.run.debug_log import DebugLog
from tfmedic.run.explanation import explain_failure
from tfmedic.run.folder import private_folder
from tfmedic.run.guardian import guarded
from tfmedic.run.record import check_recordable, record_run
from tfmedic.settings import Settings

_HAS_CHANGES = 2
_INJECTION_WARNING = (
    "warning: fault injection is on. The requests are real, so it can orphan real resources "
    "and leave the state wrong. Use an account that you can clean up"
)


def run_command(command: Sequence[str], settings: Settings, say: Say) -> Summary:
    environment = dict(os.environ)
    journal = Journal(time.time, say)
    _check_usable(settings, environment)
    with _unwinding_on_signals(), private_folder() as folder, ExitStack() as stack:
        log = DebugLog(environment, folder.path)
        proxy, variables = _start_proxy(settings, environment, folder.path, journal, log)
        tell = stack.enter_context(guarded(folder, log.private_path, proxy.listener if proxy else None))
        if settings.inject:
            say(_INJECTION_WARNING)
        child = Child(proxy.interrupt if proxy else lambda: None, tell)
        try:
            status = child.run(
                command, environment | _cloud_variables(settings, say) | log.variables | variables
            )
        except BaseException:
            if proxy:
                proxy.stop()
            raise
        if proxy:
            with _undisturbed():
                proxy.stop()
                if settings.record:
                    record_run(settings.record, proxy.recording, log, say)
        has_failed = status != 0 and not child.was_interrupted and not _is_plan_with_changes(command, status)
        return Summary(
            schema=1,
            exit_status=status,
            proxied=proxy is not None,
            requests=journal.requests,
            waited_seconds=round(proxy.waited_seconds, 3) if proxy else 0,
            incidents=journal.incidents,
            sent=journal.sent,
            injections=proxy.injector.injections if proxy else [],
            report=_explain(command, log, journal, settings) if has_failed else None,
        )


def _check_usable(settings: Settings, environment: Mapping[str, str]) -> None:
    for spec in map(parse_spec, settings.inject):
        check_reach(spec, Hosts(settings.intercept, settings.clouds.values(), environment))
    if settings.record:
        check_recordable(settings.record)


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Before and after the command, a signal ends tfmedic, but not before it has removed its files."""

    def leave(number: int, _: FrameType | None) -> None:
        raise SystemExit(128 + number)

    fatal = [number for number in STOP_SIGNALS if signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, leave)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def _undisturbed() -> Iterator[None]:
    """A second Ctrl-C, or the SIGTERM with which CI follows the first, must not cost the recording."""
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    before = {number: signal.signal(number, signal.SIG_IGN) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _start_proxy(
    settings: Settings, environment: Mapping[str, str], folder: Path, journal: Journal, log: DebugLog
) -> tuple[Proxy | None, dict[str, str]]:
    if system := IGNORING_SSL_CERT_FILE.get(sys.platform):
        obstacle = f"Go ignores SSL_CERT_FILE on {system}"
    else:
        try:
            proxy = Proxy(settings, environment, folder, journal, log.vault_reads, Path())
            return proxy, proxy.start()
        except (UnusableProxy, OSError) as error:
            obstacle = str(error)
        except Exception as error:  # no fault of ours may keep the command from running
            obstacle = f"the proxy did not start ({type(error).__name__})"
    if settings.inject or settings.record:
        raise InputError(f"{'--inject' if settings.inject else '--record'} needs the proxy, but {obstacle}")
    journal.say(f"{obstacle}, so nothing will be healed; a failure will be explained from the log alone")
    return None, {}


def _cloud_variables(settings: Settings, say: Say) -> dict[str, str]:
    if settings.guards_cloud:
        return settings.clouds[settings.cloud].variables
    if settings.cloud:
        say("--cloud has no effect while the wrong-cloud remedy is off")
    return {}


def _is_plan_with_changes(command: Sequence[str], status: int) -> bool:
    extra = (value for name, value in os.environ.items() if name.startswith("TF_CLI_ARGS"))
    return status == _HAS_CHANGES and any("-detailed-exitcode" in text for text in (*command, *extra))


def _explain(command: Sequence[str], log: DebugLog, journal: Journal, settings: Settings) -> Report | None:
    try:
        return explain_failure(log, list(journal.exchanges), settings.catalogue, command)
    except Exception as error:  # the command's exit status has to come through
        journal.say(f"internal error ({type(error).__name__}) while explaining the failure")
        return None
