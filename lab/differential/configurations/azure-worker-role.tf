resource "azurerm_role_assignment" "worker" {
  # Without a name the provider draws one at random.
  name                 = uuidv5("url", "worker")
  scope                = azurerm_resource_group.example.id
  role_definition_name = "Reader"
  principal_id         = azurerm_user_assigned_identity.worker.principal_id
}
