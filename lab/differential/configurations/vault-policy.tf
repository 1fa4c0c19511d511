resource "vault_policy" "reader" {
  name   = "reader"
  policy = "path \"team/*\" { capabilities = [\"read\"] }"
}
