variable "replicas" {
  type = number
  validation {
    condition     = var.replicas > 0
    error_message = "There must be a replica."
  }
}

resource "terraform_data" "cluster" {
  input = var.replicas
  lifecycle {
    precondition {
      condition     = var.replicas % 2 == 1
      error_message = "A quorum needs an odd number."
    }
  }
}
