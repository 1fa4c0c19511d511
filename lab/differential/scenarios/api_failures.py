"""Failures that a server causes, or its absence. None is transient, so none may be waited for."""

from lab.differential.machine import deny_unknown_names
from lab.differential.scenario import Step, Steps, scenario
from lab.differential.stage import Stage
from lab.fakes.fake import Fake
from lab.fakes.messages import Request, Response
from lab.services.aws import call_query, is_write, sign_in, start_aws
from lab.services.vault import start_empty_vault
from lab.terraform import AWS, VAULT

REQUEST_IDS = {r"(?<=RequestID: )[\w-]+": "<request>"}
# The one difference in wording that is by design: see "Hosts that cannot be reached" in docs/transparency.md.
AROUND_THE_DIAL_ERROR = {r"(?<=GetCallerIdentity, ).*(?=dial tcp)": "", r" \(from tfmedic: [^)]*\)": ""}


class _ReadOnlyAccount(Fake):
    """Stands before moto, which allows everything."""

    def __init__(self, aws: Fake) -> None:
        super().__init__()
        self._aws = aws

    def answer(self, request: Request) -> Response:
        if not is_write(request):
            return self._aws.answer(request)
        action = f"iam:{request.form['Action']}"
        message = (
            f"User: arn:aws:iam::123456789012:user/reader is not authorized to perform: {action} "
            f"because no identity-based policy allows the {action} action"
        )
        error = f"<Error><Code>AccessDenied</Code><Message>{message}</Message></Error>"
        return Response(403, f"<ErrorResponse>{error}</ErrorResponse>".encode())


def _aws_apply(stage: Stage, shows: str) -> Step:
    return Step("apply", stage.terraform(AWS, "aws", "aws-group").apply, 1, shows)


def _vault_apply(stage: Stage, shows: str) -> Step:
    return Step("apply", stage.terraform(VAULT, "vault-policy").apply, 1, shows)


def _point_aws_at(stage: Stage, address: str) -> None:
    sign_in(stage.sandbox, f"https://{address}")
    stage.intercept_address("aws", address)


def _point_vault_at(stage: Stage, address: str) -> None:
    stage.sandbox.environment.update(VAULT_ADDR=f"https://{address}", VAULT_TOKEN="unused")
    stage.intercept_address("vault", address)


def _unknown_address(stage: Stage) -> str:
    deny_unknown_names(stage.sandbox)
    return "misspelt.test:8443"


def _closed_address(stage: Stage) -> str:
    port = stage.sandbox.network.free_port()
    stage.sandbox.network.publish("closed.test", port)
    return f"closed.test:{port}"


@scenario(masks=REQUEST_IDS)
def fails_aws_already_exists(stage: Stage) -> Steps:
    aws = stage.intercept("aws", start_aws(stage.sandbox), is_write=is_write)
    call_query(aws, "iam", "CreateGroup", GroupName="auditors")
    yield _aws_apply(stage, "EntityAlreadyExists")


@scenario()
def fails_aws_access_denied(stage: Stage) -> Steps:
    account = stage.sandbox.serve("read-only.test", _ReadOnlyAccount(start_aws(stage.sandbox)))
    sign_in(stage.sandbox, stage.intercept("aws", account, is_write=is_write).url)
    yield _aws_apply(stage, "AccessDenied")


@scenario()
def fails_aws_wrong_key(stage: Stage) -> Steps:
    stage.intercept("aws", start_aws(stage.sandbox), is_write=is_write)
    stage.sandbox.environment["AWS_SECRET_ACCESS_KEY"] = "mistyped"
    yield _aws_apply(stage, "SignatureDoesNotMatch")


@scenario(masks=AROUND_THE_DIAL_ERROR)
def fails_aws_unknown_host(stage: Stage) -> Steps:
    """The provider gives up at once on this error, and retries most others for twenty minutes."""
    _point_aws_at(stage, _unknown_address(stage))
    yield _aws_apply(stage, "no such host")


@scenario(masks=AROUND_THE_DIAL_ERROR)
def fails_aws_connection_refused(stage: Stage) -> Steps:
    _point_aws_at(stage, _closed_address(stage))
    yield Step("apply", stage.terraform(AWS, "aws-impatient", "aws-group").apply, 1, "connection refused")


@scenario(ci=True)
def fails_vault_bad_token(stage: Stage) -> Steps:
    stage.intercept("vault", start_empty_vault(stage.sandbox))
    stage.sandbox.environment["VAULT_TOKEN"] = "mistyped"
    yield _vault_apply(stage, "invalid token")


@scenario(ci=True)
def fails_vault_access_denied(stage: Stage) -> Steps:
    sandbox = stage.sandbox
    stage.intercept("vault", start_empty_vault(sandbox))
    # Just enough for the provider to make its child token.
    policy = 'path "auth/token/create" { capabilities = ["update"] }'
    sandbox.start(["vault", "policy", "write", "limited", "-"], policy).check()
    token = sandbox.run(["vault", "token", "create", "-policy=limited", "-field=token"]).check()
    sandbox.environment["VAULT_TOKEN"] = token.stdout.strip()
    yield _vault_apply(stage, "sys/policies/acl/reader Code: 403")


@scenario(ci=True)
def fails_vault_unknown_host(stage: Stage) -> Steps:
    _point_vault_at(stage, _unknown_address(stage))
    yield _vault_apply(stage, "no such host")


@scenario(ci=True)
def fails_vault_connection_refused(stage: Stage) -> Steps:
    _point_vault_at(stage, _closed_address(stage))
    yield _vault_apply(stage, "connection refused")


@scenario(ci=True)
def fails_vault_untrusted(stage: Stage) -> Steps:
    stage.intercept("vault", start_empty_vault(stage.sandbox))
    del stage.sandbox.environment["SSL_CERT_FILE"], stage.sandbox.environment["REQUESTS_CA_BUNDLE"]
    yield _vault_apply(stage, "certificate signed by unknown authority")
