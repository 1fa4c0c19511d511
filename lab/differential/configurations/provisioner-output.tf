resource "terraform_data" "talker" {
  triggers_replace = var.revision

  provisioner "local-exec" {
    command     = "echo \"$GREETING\"; echo 'Error: only a word in a script' >&2; printf 'no newline'"
    environment = { GREETING = "grüß dich" }
  }

  provisioner "local-exec" {
    when    = destroy
    command = "echo goodbye from revision ${self.triggers_replace}"
  }
}
