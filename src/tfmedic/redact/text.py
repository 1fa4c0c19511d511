"""Masks the secrets that a text shows to be so, by their place or their shape."""

from tfmedic.redact.commands import command_secrets
from tfmedic.redact.fields import named_secrets
from tfmedic.redact.neighbours import flagged_secrets, labelled_secrets, sensitive_variables
from tfmedic.redact.objects import Objects
from tfmedic.redact.phrases import phrased_secrets
from tfmedic.redact.shapes import kubernetes_secrets, shaped_secrets
from tfmedic.redact.spans import Span, masked, to_bytes, to_text


def find_secrets(text: bytes) -> list[Span]:
    objects = Objects(text)
    return [
        *shaped_secrets(text),
        *phrased_secrets(text),
        *command_secrets(text),
        *named_secrets(text, objects),
        *labelled_secrets(text, objects),
        *flagged_secrets(text, objects),
        *sensitive_variables(text, objects),
        *kubernetes_secrets(text),
    ]


def mask_text(text: str) -> str:
    data = to_bytes(text)
    spans = find_secrets(data)
    return to_text(masked(data, [span[:2] for span in spans])) if spans else text
