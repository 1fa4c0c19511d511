resource "azurerm_user_assigned_identity" "worker" {
  name                = "worker"
  location            = azurerm_resource_group.example.location
  resource_group_name = azurerm_resource_group.example.name
  tags                = { revision = var.revision }
}
