variable "path" {
  type = string
}

resource "vault_kv_secret" "this" {
  path      = var.path
  data_json = jsonencode({ revision = var.revision })
}
