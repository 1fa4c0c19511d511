"""Decides which clients the proxy looks inside. Doubt means no: a tunnel can do no harm."""

import re
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from tfmedic.catalog import programs
from tfmedic.catalog.services import Service, profiles
from tfmedic.config_text import text_of, texts_in
from tfmedic.proxy.peers import Peer
from tfmedic.proxy.trust import Trust


def is_healed(peer: Peer) -> bool:
    """Under Terraform only its own parts are: a provisioner's tools are left alone."""
    if programs.reads_certificates(peer.name) or programs.ignores_ca_variables(peer.name):
        return False
    return is_go(peer) or not any(map(programs.is_part_of_terraform, peer.ancestors))


def is_go(peer: Peer) -> bool:
    return programs.is_part_of_terraform(peer.name)


def accepts_our_ca(peer: Peer, service: Service, trust: Trust, proxy_url: str) -> bool:
    """As far as its variables, options and settings show."""
    has_our_variables = proxy_url in peer.environment.values()
    if has_our_variables and not trust.reaches(peer.environment, service, is_go(peer)):
        return False
    words = [part for argument in peer.arguments for part in argument.split("=", 1)]
    if any(
        programs.is_trust_option(option) and not trust.is_ours(value) for option, value in pairwise(words)
    ):
        return False
    return not _has_trust_setting(service, peer.directory, peer.environment.get("HOME", ""), is_go(peer))


@lru_cache(maxsize=256)
def _has_trust_setting(service: Service, directory: Path, home: str, reads_configuration: bool) -> bool:
    profile = profiles()[service]
    if not profile.trust_settings:
        return False
    setting = re.compile(rf'(?m)^[^#;/\n]*\b(?:{"|".join(profile.trust_settings)})"?\s*[=:]')
    texts = [text_of(directory / name.replace("~", home, 1)) for name in profile.settings_files]
    return any(map(setting.search, [*texts, *(texts_in(directory) if reads_configuration else ())]))
