resource "vault_mount" "team" {
  path        = "team"
  type        = "kv"
  description = "revision ${var.revision}"
  options     = { version = "1" }
}

resource "vault_kv_secret" "database" {
  path      = "${vault_mount.team.path}/database"
  data_json = jsonencode({ password = "password-${var.revision}" })
}

resource "vault_mount" "apps" {
  path    = "apps"
  type    = "kv"
  options = { version = "2" }
}

resource "vault_kv_secret_backend_v2" "apps" {
  mount        = vault_mount.apps.path
  max_versions = 4 + var.revision
}

resource "vault_kv_secret_v2" "shop" {
  mount     = vault_kv_secret_backend_v2.apps.mount
  name      = "shop"
  data_json = jsonencode({ token = "token-${var.revision}" })
}

# Unmounted behind Terraform's back, with its secret.
resource "vault_mount" "scratch" {
  path = "scratch"
  type = "kv"
}

resource "vault_generic_secret" "note" {
  path      = "${vault_mount.scratch.path}/note"
  data_json = jsonencode({ text = "grüß dich" })
}

# Replaced by the update: the same path is unmounted and mounted again.
resource "vault_mount" "replaced" {
  path = "replaced"
  type = var.revision == 1 ? "kv" : "transit"
}

resource "vault_policy" "reader" {
  name   = "reader"
  policy = "path \"team/v${var.revision}/*\" { capabilities = [\"read\"] }"
}

resource "vault_password_policy" "long" {
  name   = "long"
  policy = "length = ${20 + var.revision}\nrule \"charset\" { charset = \"abcdef012345\" }"
}
