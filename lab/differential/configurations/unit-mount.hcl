terraform_binary = "terraform"
