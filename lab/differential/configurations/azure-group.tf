resource "azurerm_resource_group" "example" {
  name     = "example"
  location = "West Europe"
  tags     = { revision = var.revision }
}
