resource "vault_auth_backend" "approle" {
  type        = "approle"
  description = "revision ${var.revision}"
}

resource "vault_approle_auth_backend_role" "deployer" {
  backend        = vault_auth_backend.approle.path
  role_name      = "deployer"
  role_id        = "deployer-role"
  token_policies = ["default"]
  token_ttl      = 600 * var.revision
}

resource "vault_approle_auth_backend_role_secret_id" "deployer" {
  backend   = vault_auth_backend.approle.path
  role_name = vault_approle_auth_backend_role.deployer.role_name
}

resource "vault_token_auth_backend_role" "batch" {
  role_name        = "batch"
  allowed_policies = ["default"]
  token_period     = 3600 * var.revision
}

resource "vault_identity_entity" "deployer" {
  name     = "deployer"
  metadata = { revision = var.revision }
}

resource "vault_identity_entity_alias" "deployer" {
  name           = vault_approle_auth_backend_role.deployer.role_id
  mount_accessor = vault_auth_backend.approle.accessor
  canonical_id   = vault_identity_entity.deployer.id
}

resource "vault_identity_group" "operators" {
  name              = "operators"
  policies          = ["default"]
  member_entity_ids = [vault_identity_entity.deployer.id]
}
