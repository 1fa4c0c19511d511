resource "vault_mount" "transit" {
  path = "transit"
  type = "transit"
}

resource "vault_transit_secret_backend_key" "orders" {
  backend            = vault_mount.transit.path
  name               = "orders"
  deletion_allowed   = true
  auto_rotate_period = 3600 * var.revision
}

resource "vault_mount" "pki" {
  path                  = "pki"
  type                  = "pki"
  max_lease_ttl_seconds = 86400
}

resource "vault_pki_secret_backend_root_cert" "root" {
  backend     = vault_mount.pki.path
  type        = "internal"
  common_name = "Shop root"
  ttl         = "86400"
  key_type    = "ec"
  key_bits    = 256
}

resource "vault_pki_secret_backend_config_urls" "root" {
  backend              = vault_pki_secret_backend_root_cert.root.backend
  issuing_certificates = ["https://pki.test/v${var.revision}/ca"]
}

# After the root, since Vault fills in a role by whether there is an issuer.
resource "vault_pki_secret_backend_role" "client" {
  backend     = vault_pki_secret_backend_root_cert.root.backend
  name        = "client"
  server_flag = false
}

resource "vault_pki_secret_backend_role" "server" {
  backend          = vault_pki_secret_backend_config_urls.root.backend
  name             = "server"
  allowed_domains  = ["shop.test"]
  allow_subdomains = true
  key_type         = "ec"
  key_bits         = 256
  ttl              = 600 * var.revision
}

resource "vault_pki_secret_backend_cert" "www" {
  backend     = vault_mount.pki.path
  name        = vault_pki_secret_backend_role.server.name
  common_name = "www.shop.test"
  revoke      = true
}
