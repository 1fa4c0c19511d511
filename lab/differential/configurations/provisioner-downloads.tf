variable "host" {
  type = string
}

resource "terraform_data" "curl" {
  provisioner "local-exec" {
    command = "curl --fail --silent --show-error ${var.host}/raw/greeting.txt"
  }
}

resource "terraform_data" "git" {
  provisioner "local-exec" {
    command = "git clone --quiet ${var.host}/repository.git clone && git -C clone show HEAD:greeting.txt"
  }
}

resource "terraform_data" "wget" {
  provisioner "local-exec" {
    command = "wget --quiet --output-document=- ${var.host}/raw/greeting.txt"
  }
}
