resource "terraform_data" "listener" {
  # Like a tunnel that is opened for later use.
  provisioner "local-exec" {
    command = "(while read -r order; do echo \"$order\" >heard; done) <orders >/dev/null 2>&1 &"
  }

  provisioner "local-exec" {
    when    = destroy
    command = "for try in 1 2 3 4 5; do [ -s heard ] || sleep 1; done; read -r words <heard; echo \"it said: $words\""
  }
}
