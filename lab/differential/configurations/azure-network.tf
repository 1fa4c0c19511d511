resource "azurerm_virtual_network" "main" {
  name                = "main"
  location            = azurerm_resource_group.example.location
  resource_group_name = azurerm_resource_group.example.name
  address_space       = ["10.0.0.0/16"]
  tags                = { revision = var.revision }
}

resource "azurerm_subnet" "web" {
  name                 = "web"
  resource_group_name  = azurerm_resource_group.example.name
  virtual_network_name = azurerm_virtual_network.main.name
  address_prefixes     = ["10.0.${var.revision}.0/24"]
}

resource "azurerm_network_security_group" "web" {
  name                = "web"
  location            = azurerm_resource_group.example.location
  resource_group_name = azurerm_resource_group.example.name

  security_rule {
    name                       = "https"
    priority                   = 100 * var.revision
    direction                  = "Inbound"
    access                     = "Allow"
    protocol                   = "Tcp"
    source_port_range          = "*"
    destination_port_range     = "443"
    source_address_prefix      = "*"
    destination_address_prefix = "*"
  }
}

resource "azurerm_dns_zone" "public" {
  name                = "example.test"
  resource_group_name = azurerm_resource_group.example.name
}

resource "azurerm_dns_a_record" "www" {
  name                = "www"
  zone_name           = azurerm_dns_zone.public.name
  resource_group_name = azurerm_resource_group.example.name
  ttl                 = 300
  records             = ["192.0.2.${var.revision}"]
}
