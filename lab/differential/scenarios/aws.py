"""The aws provider against moto."""

from lab.differential.lifecycle import lifecycle
from lab.differential.scenario import Steps, scenario
from lab.differential.stage import Stage
from lab.fakes.messages import Request
from lab.fakes.relay import Relay
from lab.services.aws import call_json, call_query, is_write, start_aws
from lab.terraform import AWS

MASKS = {
    r"\d{4}-\d\d-\d\dT[\d:.]+(?:Z|\+00:?00)": "<time>",
    # The provider's idempotency tokens, and the SDK's.
    r"terraform-\d{18}[0-9a-f]{8}": "<token>",
    r'(?<=Token": ")[0-9a-f-]{36}': "<token>",
}


def _start(stage: Stage) -> Relay:
    return stage.intercept("aws", start_aws(stage.sandbox), is_write=is_write)


@scenario(
    ci=True,
    generated={
        "aws_iam_access_key": ["id", "secret", "ses_smtp_password_v4"],
        "aws_iam_group": ["unique_id"],
        "aws_iam_instance_profile": ["unique_id"],
        "aws_iam_policy": ["policy_id"],
        "aws_iam_role": ["unique_id"],
        "aws_iam_user": ["unique_id"],
    },
    masks=MASKS,
)
def aws_identity(stage: Stage) -> Steps:
    aws = _start(stage)

    def drift() -> None:
        call_query(aws, "iam", "DeleteRolePolicy", RoleName="worker", PolicyName="logs")
        call_query(aws, "iam", "DeleteGroup", GroupName="auditors")
        call_query(aws, "iam", "UpdateRole", RoleName="worker", MaxSessionDuration="7200")

    yield from lifecycle(stage.terraform(AWS, "revision", "aws", "aws-identity"), drift)


@scenario(
    generated={
        "aws_kms_key": ["id"],
        "aws_s3_object": ["version_id"],
        "aws_secretsmanager_secret": ["arn"],
    },
    masks=MASKS,
)
def aws_storage(stage: Stage) -> Steps:
    aws = _start(stage)

    def drift() -> None:
        call_json(aws, "ssm", "AmazonSSM.DeleteParameter", Name="/shop/password")
        call_json(aws, "logs", "Logs_20140328.PutRetentionPolicy", logGroupName="/shop", retentionInDays=90)
        aws.forward(Request("DELETE", "/assets?cors"))

    yield from lifecycle(stage.terraform(AWS, "revision", "aws", "aws-storage"), drift)


@scenario(generated={"aws_sns_topic_subscription": ["arn"]}, masks=MASKS)
def aws_messaging(stage: Stage) -> Steps:
    aws = _start(stage)

    def drift() -> None:
        call_query(aws, "sns", "DeleteTopic", TopicArn="arn:aws:sns:us-east-1:123456789012:alerts")
        call_json(aws, "events", "AWSEvents.DisableRule", Name="nightly")

    yield from lifecycle(stage.terraform(AWS, "revision", "aws", "aws-messaging"), drift)


@scenario(
    generated={
        "aws_vpc": ["id", "default_network_acl_id", "default_route_table_id", "default_security_group_id"],
        "aws_subnet": ["id"],
        "aws_internet_gateway": ["id"],
        "aws_route_table": ["id"],
        "aws_route_table_association": ["id"],
        "aws_security_group": ["id"],
        "aws_vpc_security_group_ingress_rule": ["id"],
        "aws_route53_zone": ["id"],
    },
    masks=MASKS,
)
def aws_network(stage: Stage) -> Steps:
    aws = _start(stage)

    def drift() -> None:
        (rule,) = stage.attributes("aws_vpc_security_group_ingress_rule")
        rule_id = {"SecurityGroupRuleId.1": rule["id"]}
        call_query(aws, "ec2", "RevokeSecurityGroupIngress", GroupId=rule["security_group_id"], **rule_id)

    yield from lifecycle(stage.terraform(AWS, "revision", "aws", "aws-network"), drift)
