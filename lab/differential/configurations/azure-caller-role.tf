locals {
  role_definitions = "/subscriptions/${data.azurerm_client_config.current.subscription_id}/providers/Microsoft.Authorization/roleDefinitions"
  owner            = "${local.role_definitions}/8e3af657-a8ff-443c-a75c-2fe8c4bcb635"
}

resource "azurerm_role_assignment" "caller" {
  # Without a name the provider draws one at random.
  name               = uuidv5("url", "caller")
  scope              = azurerm_resource_group.example.id
  role_definition_id = local.owner
  principal_id       = data.azurerm_client_config.current.object_id
}
