"""The APIs that can be intercepted, and Azure's clouds. The data is in services.toml."""

import math
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from tfmedic.catalog.data import load

Service = Literal["entra", "arm", "databricks", "vault", "aws", "google", "openstack", "generic"]


class Profile(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    hosts: dict[str, str] = field(default_factory=dict)
    patience: float = math.inf
    client_certificate: str = ""
    ca_bundle: tuple[str, ...] = ()
    trust_settings: tuple[str, ...] = ()
    settings_files: tuple[str, ...] = ()


class Cloud(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """Also the form of a cloud in tfmedic.toml."""

    login: Annotated[tuple[str, ...], Meta(min_length=1)]
    arm: tuple[str, ...] = ()
    environment: str = ""
    metadata_host: str = ""
    sdk_name: str = ""

    @property
    def variables(self) -> dict[str, str]:
        """What selects this cloud in the providers, the backend and Azure's SDKs."""
        variables = {
            "ARM_ENVIRONMENT": self.environment,
            "ARM_METADATA_HOSTNAME": self.metadata_host,
            "ARM_METADATA_HOST": self.metadata_host,
            "AZURE_ENVIRONMENT": self.sdk_name,
            "AZURE_AUTHORITY_HOST": f"https://{self.login[0]}/",
        }
        return {name: value for name, value in variables.items() if value}


class _File(Struct, frozen=True, forbid_unknown_fields=True):
    service: dict[Service, Profile]
    cloud: dict[str, Cloud]
    aliases: dict[str, tuple[str, ...]]


@cache
def _file() -> _File:
    return load("services.toml", _File)


def profiles() -> dict[Service, Profile]:
    return _file().service


def known_clouds() -> dict[str, Cloud]:
    return _file().cloud


def clouds_named(name: str, clouds: Mapping[str, Cloud]) -> set[str]:
    """The keys of the clouds that a provider, an SDK or the Azure CLI may mean by this name."""
    return {
        key
        for key, cloud in clouds.items()
        for known in (key, cloud.environment, cloud.sdk_name, *_file().aliases.get(key, ()))
        if known and known.lower() == name.lower()
    }
