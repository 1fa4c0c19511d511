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

resource "vault_policy" "reader" {
  name   = "reader"
  policy = "path \"team/v${var.revision}/*\" { capabilities = [\"read\"] }"
}
