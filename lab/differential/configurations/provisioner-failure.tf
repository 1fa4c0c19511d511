resource "terraform_data" "migration" {
  provisioner "local-exec" {
    command = "echo 'the table is missing' >&2; exit 3"
  }
}
