resource "vault_mount" "team" {
  path        = "team"
  type        = "kv"
  description = "revision ${var.revision}"
}

output "path" {
  value = vault_mount.team.path
}
