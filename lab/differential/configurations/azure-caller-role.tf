resource "azurerm_role_assignment" "caller" {
  # Without a name the provider draws one at random.
  name                 = uuidv5("url", "caller")
  scope                = azurerm_resource_group.example.id
  role_definition_name = "Owner"
  principal_id         = data.azurerm_client_config.current.object_id
}
