"""The resources of a fake subscription, with what Azure adds to each as it is written."""

from copy import deepcopy
from typing import Any

from lab.fakes.arm_ids import GROUP, ResourceId, is_within
from lab.fakes.arm_roles import ASSIGNMENT
from lab.fakes.identifiers import guid

type Resource = dict[str, Any]

IDENTITY = "Microsoft.ManagedIdentity/userAssignedIdentities"
NETWORK = "Microsoft.Network/virtualNetworks"
SECURITY_GROUP = "Microsoft.Network/networkSecurityGroups"
SUBNET = f"{NETWORK}/subnets"
VAULT = "Microsoft.KeyVault/vaults"
ZONE = "Microsoft.Network/dnsZones"


class Store:
    def __init__(self, tenant: str) -> None:
        # By `ResourceId.key`.
        self.resources: dict[str, Resource] = {}
        # The address of each vault's data plane, by the vault's name.
        self.vault_urls: dict[str, str] = {}
        # The names of the vaults that were deleted but not purged.
        self.deleted_vaults: set[str] = set()
        self._tenant = tenant

    def get(self, resource_id: ResourceId) -> Resource | None:
        resource = deepcopy(self.resources.get(resource_id.key))
        if resource and resource["type"] == NETWORK:
            resource["properties"]["subnets"] = self.find(SUBNET, resource_id.path)
        return resource

    def find(self, resource_type: str, scope: str = "") -> list[Resource]:
        return [resource for resource in self.within(scope) if resource["type"] == resource_type]

    def within(self, scope: str) -> list[Resource]:
        """The resource with this id and everything below it."""
        return [resource for key, resource in sorted(self.resources.items()) if is_within(key, scope)]

    def put(self, resource_id: ResourceId, body: Resource) -> Resource:
        resource = body | {"id": resource_id.path, "name": resource_id.name, "type": resource_id.type}
        resource["properties"] = body.get("properties", {}) | self._computed(resource_id)
        self.resources[resource_id.key] = resource
        if resource_id.type == ZONE:
            self._add_start_of_authority(resource_id)
        return self.get(resource_id) or resource

    def patch(self, resource_id: ResourceId, changes: Resource) -> Resource:
        resource = self.resources[resource_id.key]
        properties = resource["properties"] | changes.get("properties", {})
        return self.put(resource_id, resource | changes | {"properties": properties})

    def delete(self, resource_id: ResourceId) -> None:
        """Deletes everything below the resource too, role assignments included."""
        for resource in self.within(resource_id.path):
            del self.resources[resource["id"].lower()]
            if resource["type"] == VAULT:
                self.deleted_vaults.add(resource["name"])

    def _computed(self, resource_id: ResourceId) -> Resource:
        ready = {"provisioningState": "Succeeded"}
        if resource_id.type in (GROUP, SUBNET):
            return ready
        if resource_id.type in (NETWORK, SECURITY_GROUP):
            return ready | {"resourceGuid": guid(resource_id.key)}
        if resource_id.type == VAULT:
            return ready | {"vaultUri": f"{self.vault_urls[resource_id.name]}/"}
        if resource_id.type == IDENTITY:
            ids = {name: guid(f"{resource_id.key} {name}") for name in ("principalId", "clientId")}
            return ids | {"tenantId": self._tenant}
        if resource_id.type == ASSIGNMENT:
            scope = resource_id.path.rpartition("/providers/")[0]
            return {"scope": scope, "principalType": "ServicePrincipal"}
        if resource_id.type == ZONE:
            return {"nameServers": ["ns1.dns.test."], "maxNumberOfRecordSets": 10000}
        if resource_id.type.startswith(f"{ZONE}/"):
            return ready | {"fqdn": f"{resource_id.name}.{resource_id.path.split('/')[-3]}."}
        return {}

    def _add_start_of_authority(self, zone: ResourceId) -> None:
        record = {"host": "ns1.dns.test.", "email": "hostmaster.dns.test", "serialNumber": 1}
        body = {"properties": {"TTL": 3600, "SOARecord": record}}
        self.put(ResourceId(f"{zone.path}/SOA/@", f"{ZONE}/SOA"), body)
