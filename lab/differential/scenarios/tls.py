"""The tls provider, which makes keys by itself and reads certificates from servers."""

import ssl
from hashlib import sha1

from cryptography import x509

from lab.differential.scenario import Step, Steps, scenario
from lab.differential.stage import Stage
from lab.fakes.state_backend import StateBackend
from lab.terraform import TLS

TIMES = {r"\d{4}-\d\d-\d\dT[\d:.]+Z": "<time>"}


@scenario(
    ci=True,
    generated={
        "tls_private_key": [
            "id",
            "private_key_openssh",
            "private_key_pem",
            "private_key_pem_pkcs8",
            "public_key_fingerprint_md5",
            "public_key_fingerprint_sha256",
            "public_key_openssh",
            "public_key_pem",
        ],
        "tls_self_signed_cert": ["id", "cert_pem"],
        "tls_cert_request": ["id", "cert_request_pem"],
        "tls_locally_signed_cert": ["id", "cert_pem"],
    },
    masks=TIMES,
)
def tls_keys(stage: Stage) -> Steps:
    """There is no server, and so no drift."""
    terraform = stage.terraform(TLS, "revision", "tls-keys")
    yield Step("create", terraform.apply, shows="5 added")
    yield Step("refresh", [*terraform.apply, "-refresh-only"], shows="No changes")
    yield Step("update", [*terraform.apply, "-var=revision=2"], shows="must be replaced")
    yield Step(
        "destroy", terraform.command("destroy", "-auto-approve", "-var=revision=2"), shows="5 destroyed"
    )


@scenario(ci=True, generated={"tls_certificate": ["id"]}, masks=TIMES)
def tls_server_certificate(stage: Stage) -> Steps:
    """As when an OIDC issuer's thumbprint is registered: it must be the server's own."""
    issuer = stage.intercept("aws", stage.sandbox.serve("issuer.test", StateBackend()), may_tunnel=True)
    client = ssl.create_default_context(cafile=stage.sandbox.environment["SSL_CERT_FILE"])
    with client.wrap_socket(
        stage.sandbox.network.connect(issuer.port), server_hostname=issuer.host
    ) as secure:
        certificate = secure.getpeercert(binary_form=True) or b""
    stage.alias(sha1(certificate).hexdigest(), "the server's fingerprint")
    stage.alias(ssl.DER_cert_to_PEM_cert(certificate), "the server's certificate")
    stage.alias(str(x509.load_der_x509_certificate(certificate).serial_number), "the server's serial number")

    terraform = stage.terraform(TLS, "tls-server-certificate")
    apply = [*terraform.apply, f"-var=url={issuer.url}"]
    yield Step("read", apply, shows='''thumbprint = "<the server's fingerprint>"''')
