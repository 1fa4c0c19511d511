"""Azure's built-in roles, and what an assignment of one allows."""

from collections.abc import Iterable
from typing import Any

from lab.fakes.arm_ids import is_within

ASSIGNMENT = "Microsoft.Authorization/roleAssignments"
DEFINITION = "Microsoft.Authorization/roleDefinitions"
ROLES = {
    "Owner": "8e3af657-a8ff-443c-a75c-2fe8c4bcb635",
    "Reader": "acdd72a7-3385-48ef-bd42-f606fba81ae7",
}


def definition(subscription: str, role: str) -> dict[str, Any]:
    return {
        "id": f"/subscriptions/{subscription}/providers/{DEFINITION}/{ROLES[role]}",
        "name": ROLES[role],
        "type": DEFINITION,
        "properties": {"roleName": role, "type": "BuiltInRole", "assignableScopes": ["/"]},
    }


def assignments_of(principal: str, resources: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        resource["properties"]
        for resource in resources
        if resource["type"] == ASSIGNMENT and resource["properties"]["principalId"] == principal
    ]


def allows(assignment: dict[str, Any], method: str, path: str) -> bool:
    is_owner = assignment["roleDefinitionId"].endswith(ROLES["Owner"])
    return is_within(path, assignment["scope"]) and (is_owner or method == "GET")
