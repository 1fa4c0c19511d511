resource "azurerm_key_vault" "example" {
  name                       = "example"
  location                   = azurerm_resource_group.example.location
  resource_group_name        = azurerm_resource_group.example.name
  tenant_id                  = data.azurerm_client_config.current.tenant_id
  sku_name                   = "standard"
  soft_delete_retention_days = 7
  tags                       = { revision = var.revision }

  # As in the provider's examples, nothing about certificates. Yet every read asks for their contacts.
  access_policy {
    tenant_id          = data.azurerm_client_config.current.tenant_id
    object_id          = data.azurerm_client_config.current.object_id
    key_permissions    = ["Create", "Delete", "Get", "Purge", "Recover", "Update", "GetRotationPolicy"]
    secret_permissions = ["Set", "Get", "Delete", "Purge", "Recover"]
  }
}

resource "azurerm_key_vault_secret" "password" {
  name         = "password"
  value        = "password-${var.revision}"
  key_vault_id = azurerm_key_vault.example.id
}

resource "azurerm_key_vault_key" "signing" {
  name         = "signing"
  key_vault_id = azurerm_key_vault.example.id
  key_type     = "RSA"
  key_size     = 2048
  key_opts     = ["sign", "verify"]
  tags         = { revision = var.revision }
}
